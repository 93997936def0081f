"""The default store: one SQLite file, shared safely by any number of processes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from recall.core.conversations import Exchange, Session
from recall.core.notes import ACTIVE, Kind, Note, NoteStatus, PastAnswer, topic_key
from recall.core.ports import Embedder
from recall.stores.records import as_stored, dump, load_answer, load_exchange, load_note
from recall.stores.sqlite_file import SQLiteFile, any_word, array, each
from recall.stores.sqlite_migrations import MIGRATIONS

if TYPE_CHECKING:
    from recall.stores.vectors import VectorIndex

_BATCH = 256
_IN_SOURCE = "(:source IS NULL OR source IN ('', :source))"


class SQLiteStore:
    def __init__(self, path: Path) -> None:
        self._file = SQLiteFile(path, MIGRATIONS)
        self._execute, self._write = self._file.execute, self._file.write
        self._indexes: dict[str, VectorIndex] = {}

    def transaction(self) -> AbstractContextManager[None]:
        return self._file.transaction()

    def put(self, note: Note) -> None:
        row = {
            "id": note.id,
            "source": note.source,
            "kind": note.kind,
            "key": note.key,
            "scope": note.scope or "",
            "status": note.status,
            "body": dump(note),
        }
        with self.transaction():
            if self._execute("UPDATE notes SET status = :status, body = :body WHERE id = :id RETURNING 1", **row):
                return
            ((seq,),) = self._execute(
                """INSERT INTO notes (id, source, kind, key, scope, status, body)
                   VALUES (:id, :source, :kind, :key, :scope, :status, :body) RETURNING seq""",
                **row,
            )
            terms = " ".join(sorted(note.terms))
            self._execute("INSERT INTO note_words (rowid, terms) VALUES (:seq, :terms)", seq=seq, terms=terms)

    def delete(self, ids: Collection[str]) -> None:
        chosen = f"FROM notes WHERE id IN {each('ids')}"
        with self.transaction():
            self._execute(f"DELETE FROM note_words WHERE rowid IN (SELECT seq {chosen})", ids=array(ids))
            self._execute(f"DELETE {chosen}", ids=array(ids))

    def bar(self, digests: Collection[str]) -> None:
        self._write("INSERT OR IGNORE INTO barred SELECT value FROM json_each(:digests)", digests=array(digests))

    def barred(self) -> frozenset[str]:
        return frozenset(digest for (digest,) in self._execute("SELECT digest FROM barred"))

    def delete_answers(self, ids: Collection[str]) -> None:
        self._write(f"DELETE FROM answers WHERE json_extract(body, '$.id') IN {each('ids')}", ids=array(ids))

    def clear(self) -> None:
        with self.transaction():
            for table in ("vectors", "note_words", "notes", "barred", "usage", "answers", "sessions"):
                self._execute(f"DELETE FROM {table}")

    def scrub_files(self) -> None:
        self._file.scrub("note_words")

    def get(self, ids: Collection[str]) -> list[Note]:
        rows = self._execute(f"SELECT body FROM notes WHERE id IN {each('ids')} ORDER BY seq", ids=array(ids))
        return [load_note(body) for (body,) in rows]

    def notes(
        self,
        source: str | None,
        *,
        kinds: Collection[Kind] | None = None,
        statuses: Collection[NoteStatus] | None = ACTIVE,
        key: str | None = None,
        having: Literal["check", "disputed_by"] | None = None,
    ) -> list[Note]:
        filters = (
            (kinds, f"kind IN {each('kinds')}"),
            (statuses, f"status IN {each('statuses')}"),
            (key, "key = :key"),
            (having, f"json_extract(body, '$.{having}') <> '[]'"),
        )
        where = " AND ".join([_IN_SOURCE, *(condition for value, condition in filters if value is not None)])
        rows = self._execute(
            f"SELECT body FROM notes WHERE {where} ORDER BY seq",
            source=source,
            kinds=array(kinds or ()),
            statuses=array(statuses or ()),
            key=key,
        )
        return [load_note(body) for (body,) in rows]

    def count(self, source: str | None = None, kinds: Collection[Kind] | None = None) -> int:
        chosen = f"status = 'active' AND {_IN_SOURCE} AND kind IN {each('kinds')}"
        rows = self._execute(
            f"SELECT count(*) FROM notes WHERE {chosen}", source=source, kinds=array(kinds or get_args(Kind))
        )
        return int(rows[0][0])

    def match_words(self, words: Sequence[str], source: str | None, kinds: Collection[Kind], limit: int) -> list[str]:
        if not words:
            return []
        rows = self._execute(
            f"""SELECT id FROM note_words CROSS JOIN notes ON seq = note_words.rowid
                WHERE note_words MATCH :query AND kind IN {each("kinds")} AND {_IN_SOURCE}
                ORDER BY rank LIMIT :limit""",
            query=any_word(words),
            source=source,
            kinds=array(kinds),
            limit=limit,
        )
        return [note_id for (note_id,) in rows]

    def match_meaning(
        self, text: str, embedder: Embedder, source: str | None, kinds: Collection[Kind], limit: int
    ) -> Mapping[str, float]:
        from recall.stores.vectors import VectorIndex

        any_note = f"SELECT 1 FROM notes WHERE kind IN {each('kinds')} AND {_IN_SOURCE} LIMIT 1"
        if not self._execute(any_note, kinds=array(kinds), source=source) or (query := embedder.embed([text])) is None:
            return {}
        self._embed_new_notes(embedder)
        with self._file.lock:
            index = self._indexes.setdefault(embedder.name, VectorIndex())
            while rows := self._execute(
                """SELECT seq, id, source, kind, vector FROM vectors JOIN notes USING (seq)
                   WHERE embedder = :embedder AND seq > :after ORDER BY seq LIMIT 20000""",
                embedder=embedder.name,
                after=index.last_seq,
            ):
                index.extend(rows)
            return index.nearest(query[0], source, kinds, limit)

    def count_usage(self, source: str, subjects: Iterable[str]) -> None:
        with self.transaction():
            for subject in subjects:
                self._execute(
                    "INSERT INTO usage VALUES (:source, :subject, 1) ON CONFLICT DO UPDATE SET count = count + 1",
                    source=source,
                    subject=subject,
                )

    def usage(self, source: str) -> Mapping[str, int]:
        return dict(
            self._execute("SELECT subject, count FROM usage WHERE source = :source ORDER BY count DESC", source=source)
        )

    def log_answer(self, answer: PastAnswer) -> None:
        self._write(
            "REPLACE INTO answers (source, session, key, sql, body) VALUES (:source, :session, :key, :sql, :body)",
            source=answer.source,
            session=answer.session,
            key=topic_key(answer.question),
            sql=answer.sql,
            body=dump(answer),
        )

    def answers(self, source: str | None, *, session: str | None = None, limit: int | None = None) -> list[PastAnswer]:
        rows = self._execute(
            f"""SELECT body FROM answers WHERE {_IN_SOURCE} AND (:session IS NULL OR session = :session)
                ORDER BY seq DESC LIMIT coalesce(:limit, -1)""",
            source=source,
            session=session,
            limit=limit,
        )
        return [load_answer(body) for (body,) in rows]

    def answer(self, answer_id: str) -> PastAnswer | None:
        rows = self._execute("SELECT body FROM answers WHERE json_extract(body, '$.id') = :id", id=answer_id)
        return load_answer(rows[0][0]) if rows else None

    def add_exchange(self, source: str, session: str, exchange: Exchange) -> None:
        with self.transaction():
            self._execute(
                "INSERT INTO sessions VALUES (:source, :id, :title, :at) ON CONFLICT DO UPDATE SET updated_at = :at",
                source=source,
                id=session,
                title=exchange.prompt[:200],
                at=exchange.asked_at.isoformat(),
            )
            self._execute(
                "INSERT INTO exchanges VALUES (NULL, :source, :id, :body)",
                source=source,
                id=session,
                body=dump(exchange),
            )

    def sessions(self, source: str, limit: int) -> list[Session]:
        latest = "SELECT id, title, updated_at FROM sessions WHERE source = :source ORDER BY 3 DESC LIMIT :limit"
        return [
            Session(row[0], row[1], datetime.fromisoformat(row[2]))
            for row in self._execute(latest, source=source, limit=limit)
        ]

    def exchanges(self, source: str, session: str, limit: int) -> list[Exchange]:
        last = "SELECT body FROM exchanges WHERE source = :source AND session = :id ORDER BY seq DESC LIMIT :limit"
        return [
            load_exchange(body) for (body,) in reversed(self._execute(last, source=source, id=session, limit=limit))
        ]

    def rename_session(self, source: str, session: str, title: str) -> bool:
        with self.transaction():
            renaming = "UPDATE sessions SET title = :title WHERE source = :source AND id = :id RETURNING 1"
            return bool(self._execute(renaming, source=source, id=session, title=title))

    def delete_session(self, source: str, session: str) -> bool:
        with self.transaction():
            self._execute("DELETE FROM answers WHERE source = :source AND session = :id", source=source, id=session)
            return bool(
                self._execute(
                    "DELETE FROM sessions WHERE source = :source AND id = :id RETURNING 1", source=source, id=session
                )
            )

    def delete_exchanges(self, quoting: Collection[str]) -> None:
        with self.transaction():
            for text in quoting:
                self._execute("DELETE FROM exchanges WHERE instr(lower(body), lower(:text))", text=as_stored(text))
                self._execute(
                    "UPDATE sessions SET title = '…' WHERE instr(lower(title), lower(:text))", text=text[:150]
                )

    def close(self) -> None:
        self._file.close()

    def _embed_new_notes(self, embedder: Embedder) -> None:
        """Vectors are made at the first search that needs them, so that a write never waits for a model."""
        while rows := self._execute(
            """SELECT seq, body FROM notes
               WHERE seq > (SELECT coalesce(max(seq), 0) FROM vectors WHERE embedder = :embedder)
               ORDER BY seq LIMIT :batch""",
            embedder=embedder.name,
            batch=_BATCH,
        ):
            vectors = embedder.embed([load_note(body).gist for _, body in rows])
            if vectors is None:
                return
            with self.transaction():
                for (seq, _), vector in zip(rows, vectors, strict=True):
                    self._execute(
                        "INSERT OR IGNORE INTO vectors SELECT :embedder, seq, :vector FROM notes WHERE seq = :seq",
                        embedder=embedder.name,
                        seq=seq,
                        vector=vector.tobytes(),
                    )
