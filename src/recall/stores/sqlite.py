"""The default engine: one SQLite file, shared safely by any number of processes."""

import threading
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recall.core.ports import Vectors
from recall.stores.engine import Owner, Selection
from recall.stores.migrations import SQLITE
from recall.stores.sqlite_file import SQLiteFile, any_word

if TYPE_CHECKING:
    from recall.stores.vectors import VectorIndex


class SQLiteEngine(SQLiteFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, SQLITE, "note_words")
        self._indexes: dict[tuple[str, Owner], VectorIndex] = {}
        self._indexing = threading.Lock()

    def index_words(self, seq: int, words: Collection[str]) -> None:
        adding = "INSERT INTO note_words (rowid, terms) VALUES (:seq, :terms)"
        self.execute(adding, seq=seq, terms=" ".join(sorted(words)))

    def match_words(self, words: Sequence[str], selection: Selection, limit: int) -> list[str]:
        values = vars(selection) | {"query": any_word(words), "limit": limit, "most": limit * 2}
        # Looking up every match's note takes longer than ranking them, so the best few are tried first.
        best = self.execute(
            f"""SELECT id, {selection.where} FROM (
                    SELECT rowid, bm25(note_words) AS place FROM note_words WHERE note_words MATCH :query
                    ORDER BY place LIMIT :most
                ) found CROSS JOIN notes ON seq = found.rowid ORDER BY place""",
            **values,
        )
        if len(ids := [note_id for note_id, is_selected in best if is_selected]) >= limit or len(best) < limit * 2:
            return ids[:limit]
        rows = self.execute(
            f"""SELECT id FROM note_words CROSS JOIN notes ON seq = note_words.rowid
                WHERE note_words MATCH :query AND {selection.where} ORDER BY rank LIMIT :limit""",
            **values,
        )
        return [note_id for (note_id,) in rows]

    def pack(self, vector: Vectors) -> bytes:
        return vector.tobytes()

    def nearest(
        self, space: str, vector: Vectors, selection: Selection, limit: int, embedded: Mapping[Owner, int]
    ) -> Mapping[str, float]:
        with self._indexing:
            indexes = [self._index(space, owner, last) for owner, last in embedded.items()]
            found = [pair for index in indexes for pair in index.nearest(vector, selection, limit).items()]
        return dict(sorted(found, key=lambda pair: -pair[1])[:limit])

    def _index(self, space: str, owner: Owner, last: int) -> "VectorIndex":
        from recall.stores.vectors import VectorIndex

        index = self._indexes.setdefault((space, owner), VectorIndex())
        while index.last_seq < last:
            if rows := self.execute(
                """SELECT seq, id, source, kind, vector FROM notes CROSS JOIN vectors USING (seq)
                   WHERE seq > :after AND seq <= :last AND tenant = :tenant AND owner = :person AND space = :space
                   ORDER BY seq LIMIT 5000""",
                space=space,
                after=index.last_seq,
                last=last,
                tenant=owner[0],
                person=owner[1],
            ):
                index.extend(rows)
            else:
                index.last_seq = last
        return index
