"""A person's turns and conversations, and their tenant's use of tables."""

import hashlib
from collections.abc import Collection, Mapping
from datetime import datetime

from recall.core.intent import printable
from recall.core.notes import topic_key
from recall.core.turns import Session, Turn
from recall.stores.engine import indexable
from recall.stores.records import as_stored, dump_turn, load_shown, load_turn
from recall.stores.view import View

_OWN = "tenant = :tenant AND owner = :person"
_SESSION = f"{_OWN} AND source IN :sources AND session = :session"
_NO_LIMIT = 2**62


def _holds(column: str) -> str:
    return f"replace(lower({column}), lower(:text), '') <> lower({column})"


def _named(sources: Collection[str], session: str) -> dict[str, object]:
    return {"sources": [indexable(source) for source in sources], "session": session}


class StoredConversations(View):
    def count_usage(self, source: str, counts: Mapping[str, int]) -> None:
        with self.transaction():
            for subject, count in counts.items():
                self._execute(
                    """INSERT INTO usage VALUES (:tenant, :source, :subject, :count)
                       ON CONFLICT (tenant, source, subject) DO UPDATE SET count = usage.count + :count""",
                    source=indexable(source),
                    subject=subject,
                    count=count,
                )

    def usage(self, source: str) -> Mapping[str, int]:
        used = "SELECT subject, count FROM usage WHERE tenant = :tenant AND source = :source AND count > 0"
        return dict(self._execute(f"{used} ORDER BY count DESC", source=indexable(source)))

    def open_session(self, turn: Turn) -> None:
        if not self.has_session(turn.session):
            with self.transaction(is_incidental=True):
                self._touch_session(turn)

    def has_session(self, session: str) -> bool:
        return bool(self._execute(f"SELECT 1 FROM sessions WHERE {_OWN} AND session = :session", session=session))

    def adopt_sessions(self) -> None:
        """Take over the tenant's conversations that were had without a key."""
        unowned = "tenant = :tenant AND owner = ''"
        names = f"SELECT session FROM sessions WHERE {unowned} EXCEPT SELECT session FROM answers WHERE {_OWN}"
        if sessions := [name for (name,) in self._execute(f"{names} EXCEPT SELECT session FROM sessions WHERE {_OWN}")]:
            with self.transaction():
                for table in ("sessions", "answers"):
                    adopting = f"UPDATE {table} SET owner = :person WHERE {unowned} AND session IN :sessions"
                    self._execute(adopting, sessions=sessions)

    def add_turn(self, turn: Turn) -> None:
        """What was shown is a row of its own: it holds result rows, and it stays when a repeat replaces the turn."""
        body, shown = dump_turn(turn)
        row = {
            "source": indexable(turn.source),
            "session": turn.session,
            "digest": hashlib.sha256(f"{topic_key(turn.question)} {turn.sql}".encode()).hexdigest(),
        }
        with self.transaction():
            repeated = f"DELETE FROM answers WHERE {_SESSION} AND digest = :digest"
            self._execute(repeated, **_named([turn.source], turn.session), digest=row["digest"])
            self._execute(
                """INSERT INTO answers (id, tenant, owner, source, session, digest, body)
                   VALUES (:id, :tenant, :person, :source, :session, :digest, :body)""",
                **row,
                id=turn.id,
                body=body,
            )
            if turn.steps:
                adding = "INSERT INTO exchanges (conversation, body) VALUES (:conversation, :body)"
                self._execute(adding, conversation=self._touch_session(turn), body=shown)

    def _touch_session(self, turn: Turn) -> int:
        ((conversation,),) = self._execute(
            """INSERT INTO sessions (tenant, owner, source, session, title, updated_at)
               VALUES (:tenant, :person, :source, :session, :title, :at)
               ON CONFLICT (tenant, owner, source, session) DO UPDATE SET updated_at = :at RETURNING seq""",
            source=indexable(turn.source),
            session=turn.session,
            title=printable(turn.prompt[:200]),
            at=turn.asked_at.isoformat(timespec="microseconds"),
        )
        return int(conversation)

    def drop_last_turn(self, sources: Collection[str], session: str, prompt: str) -> None:
        """If it was of this prompt. Its record stays if an earlier turn gave the same answer."""
        named = _named(sources, session)
        with self.transaction():
            *earlier, last = self.conversation(sources, session, _NO_LIMIT) or [Turn(question="")]
            if last.prompt != prompt:
                return
            latest = f"SELECT max(seq) FROM exchanges WHERE conversation IN (SELECT seq FROM sessions WHERE {_SESSION})"
            self._execute(f"DELETE FROM exchanges WHERE seq = ({latest})", **named)
            if not (last.id and any(each.id == last.id for each in earlier)):
                self._execute(
                    f"DELETE FROM answers WHERE seq = (SELECT max(seq) FROM answers WHERE {_SESSION})", **named
                )

    def turns(self, source: str | None, *, session: str | None = None, limit: int | None = None) -> list[Turn]:
        in_session = "" if session is None else "AND session = :session"
        rows = self._execute(
            f"""SELECT body FROM answers WHERE {_OWN} AND (source IN ('', :source) OR :source IS NULL) {in_session}
                ORDER BY seq DESC LIMIT :limit""",
            source=source and indexable(source),
            session=session,
            limit=limit or _NO_LIMIT,
        )
        return [load_turn(body) for (body,) in rows]

    def turn(self, turn_id: str) -> Turn | None:
        rows = self._execute(f"SELECT body FROM answers WHERE id = :id AND {_OWN}", id=turn_id)
        return load_turn(rows[0][0]) if rows else None

    def delete_turns(self, ids: Collection[str]) -> None:
        with self.transaction():
            self._execute(f"DELETE FROM answers WHERE id IN :ids AND {_OWN}", ids=ids)

    def sessions(self, sources: Collection[str], limit: int) -> list[Session]:
        """A conversation has a row for each database that it has asked. The first row has its title."""
        rows = self._execute(
            f"""SELECT seq, session, title, updated_at FROM sessions WHERE {_OWN} AND source IN :sources
                ORDER BY updated_at DESC LIMIT :limit""",
            sources=[indexable(source) for source in sources],
            limit=limit * len(sources),
        )
        titles = {name: title for _, name, title, _ in sorted(rows, reverse=True)}
        latest: dict[str, Session] = {}
        for _, name, _, at in rows:
            latest.setdefault(name, Session(name, titles[name], datetime.fromisoformat(at)))
        return list(latest.values())[:limit]

    def conversation(self, sources: Collection[str], session: str, limit: int) -> list[Turn]:
        rows = self._execute(
            f"""SELECT body FROM exchanges WHERE conversation IN (SELECT seq FROM sessions WHERE {_SESSION})
                ORDER BY seq DESC LIMIT :limit""",
            **_named(sources, session),
            limit=limit,
        )
        logged = dict(self._execute(f"SELECT id, body FROM answers WHERE {_SESSION}", **_named(sources, session)))
        return [load_shown(body, logged) for (body,) in reversed(rows)]

    def rename_session(self, sources: Collection[str], session: str, title: str) -> bool:
        with self.transaction():
            renaming = f"UPDATE sessions SET title = :title WHERE {_SESSION} RETURNING 1"
            return bool(self._execute(renaming, **_named(sources, session), title=title))

    def delete_session(self, sources: Collection[str], session: str) -> bool:
        named = _named(sources, session)
        with self.transaction():
            self._execute(f"DELETE FROM answers WHERE {_SESSION}", **named)
            return bool(self._execute(f"DELETE FROM sessions WHERE {_SESSION} RETURNING 1", **named))

    def erase_quotes(self, texts: Collection[str]) -> None:
        own_exchanges = f"conversation IN (SELECT seq FROM sessions WHERE {_OWN})"
        with self.transaction():
            for text in texts:
                self._execute(f"DELETE FROM exchanges WHERE {own_exchanges} AND {_holds('body')}", text=as_stored(text))
                self._execute(f"UPDATE sessions SET title = '…' WHERE {_OWN} AND {_holds('title')}", text=text[:150])
                if not self.caller.person:  # The log is the tenant's, so once is enough.
                    quoting = f"tenant = :tenant AND (subject = :text OR {_holds('detail')})"
                    self._execute(f"UPDATE audit SET detail = '{{}}' WHERE {quoting}", text=as_stored(text))
