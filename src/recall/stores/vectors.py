"""One owner's vectors in memory, searched by brute force."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recall.stores.engine import Selection


class VectorIndex:
    """Only grows, since a stored note's text, kind, source and owners never change."""

    def __init__(self) -> None:
        self.last_seq = 0
        self._ids: list[str] = []
        self._groups: dict[tuple[str, str], int] = {}
        self._group_of: NDArray[np.int32] = np.empty(0, np.int32)
        self._matrix: NDArray[np.float32] = np.empty((0, 0), np.float32)

    def extend(self, rows: Sequence[tuple[int, str, str, str, bytes]]) -> None:
        """Add rows of (seq, id, source, kind, vector), in the order of seq."""
        vectors = np.frombuffer(b"".join(row[4] for row in rows), np.float32).reshape(len(rows), -1)
        start, end = len(self._ids), len(self._ids) + len(rows)
        if end > len(self._matrix):
            grown = np.empty((end * 2, vectors.shape[1]), np.float32)  # The part not yet written takes no memory.
            grown[:start] = self._matrix[:start].reshape(start, vectors.shape[1])
            self._matrix = grown
        self._matrix[start:end] = vectors
        groups = [self._groups.setdefault(row[2:4], len(self._groups)) for row in rows]
        self._group_of = np.append(self._group_of, np.array(groups, np.int32))
        self._ids += [row[1] for row in rows]
        self.last_seq = rows[-1][0]

    def nearest(self, vector: NDArray[np.float32], selection: Selection, limit: int) -> dict[str, float]:
        is_wanted = np.array([selection.admits(*group) for group in self._groups], bool)
        places = np.flatnonzero(is_wanted[self._group_of])
        if not len(places):
            return {}
        cosines = (self._matrix[: len(self._ids)] @ vector)[places]
        best = np.argpartition(-cosines, min(limit, len(places) - 1))[:limit]
        return {self._ids[places[index]]: float(cosines[index]) for index in best}
