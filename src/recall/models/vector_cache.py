"""Keeps tables' vectors on disk, since a thousand of them take seconds to make."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from recall.core.ports import Vectors


def kept_vectors(path: Path, texts: Sequence[str], embed: Callable[[str], Vectors]) -> list[Vectors]:
    """They are kept by the text's hash. A cache that cannot be used is done without."""
    import numpy as np

    keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
    kept: dict[bytes, bytes] = {}
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        kept = {key: row[0] for key in keys for row in cache.execute("SELECT vector FROM vectors WHERE key = ?", [key])}
    made = {key: embed(text).tobytes() for key, text in zip(keys, texts, strict=True) if key not in kept}
    if made:
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as cache, cache:
            cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.items())
    return [np.frombuffer(kept.get(key) or made[key], np.float32) for key in keys]
