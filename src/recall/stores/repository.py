"""The index of a project's files. It sits beside the memory, in a file that can be deleted and built again."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from recall.core.repository import EvidenceKind, Import, IndexedFile, Passage
from recall.stores.sqlite_file import SQLiteFile, any_word

_MIGRATIONS = (
    (
        "CREATE TABLE files (path TEXT PRIMARY KEY, digest TEXT NOT NULL)",
        """CREATE TABLE passages (
            seq INTEGER PRIMARY KEY,
            kind TEXT NOT NULL,
            path TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
            line INTEGER NOT NULL,
            heading TEXT NOT NULL,
            text TEXT NOT NULL
        )""",
        "CREATE INDEX passages_by_file ON passages (path)",
        "CREATE VIRTUAL TABLE passage_words USING fts5 (kind, terms)",
        """CREATE TABLE imports (
            path TEXT NOT NULL REFERENCES files ON DELETE CASCADE,
            module TEXT NOT NULL,
            line INTEGER NOT NULL
        )""",
        "CREATE INDEX imports_by_file ON imports (path)",
        "CREATE INDEX imports_by_module ON imports (module)",
    ),
)


class SQLiteRepositoryIndex:
    """Reading one that was never written makes no file."""

    def __init__(self, path: Path) -> None:
        self._file = SQLiteFile(path, _MIGRATIONS, "passage_words")

    def digests(self) -> Mapping[str, str]:
        return dict(self._file.execute("SELECT path, digest FROM files")) if self._file.path.exists() else {}

    def update(self, files: Iterable[IndexedFile], removed: Collection[str]) -> None:
        with self._file.transaction():
            self._delete(removed)
            for file in files:
                self._delete([file.path])
                self._insert(file)

    def search(self, words: Collection[str], kinds: Collection[EvidenceKind], limit: int) -> list[Passage]:
        if not words or not self._file.path.exists():
            return []
        rows = self._file.execute(
            """SELECT passages.kind, path, line, heading, text FROM passage_words CROSS JOIN passages
               ON seq = passage_words.rowid WHERE passage_words MATCH :query
               ORDER BY bm25(passage_words, 0, 1) LIMIT :limit""",
            query=f"kind: ({any_word(kinds)}) AND terms: ({any_word(sorted(words))})",
            limit=limit,
        )
        return [Passage(*row) for row in rows]

    def imports_starting(self, prefix: str) -> list[tuple[str, Import]]:
        if not self._file.path.exists():
            return []
        starting = "SELECT path, module, line FROM imports WHERE module BETWEEN :prefix AND :prefix || '~'"
        rows = self._file.execute(starting, prefix=prefix.lower())
        return [(path, Import(module, line)) for path, module, line in rows]

    def is_imported(self, module: str) -> bool:
        finding = "SELECT 1 FROM imports WHERE module = :module LIMIT 1"
        return self._file.path.exists() and bool(self._file.execute(finding, module=module.lower()))

    def erase(self, paths: Collection[str]) -> None:
        """Leaves no trace of their text on disk."""
        if self._file.path.exists():
            self.update([], paths)
            self._file.scrub()

    def close(self) -> None:
        self._file.close()

    def _delete(self, paths: Collection[str]) -> None:
        chosen = "WHERE path IN :paths"
        self._file.execute(f"DELETE FROM passage_words WHERE rowid IN (SELECT seq FROM passages {chosen})", paths=paths)
        self._file.execute(f"DELETE FROM files {chosen}", paths=paths)

    def _insert(self, file: IndexedFile) -> None:
        execute = self._file.execute
        execute("INSERT INTO files VALUES (:path, :digest)", path=file.path, digest=file.digest)
        for passage in file.passages:
            adding = "INSERT INTO passages VALUES (NULL, :kind, :path, :line, :heading, :text) RETURNING seq"
            ((seq,),) = execute(adding, **vars(passage))
            indexing = "INSERT INTO passage_words (rowid, kind, terms) VALUES (:seq, :kind, :terms)"
            execute(indexing, seq=seq, kind=passage.kind, terms=" ".join(passage.terms))
        for found in file.imports:
            module = found.module.removeprefix("node:").lower()
            execute(
                "INSERT INTO imports VALUES (:path, :module, :line)", path=file.path, module=module, line=found.line
            )
