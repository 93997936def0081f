"""The memory as one database sees it, and how a topic or an id leads to a note."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from recall.core.access import Caller
from recall.core.errors import RecallError
from recall.core.notes import ACTIVE, ADVICE_KINDS, OPEN, Hit, Kind, Note, NoteStatus, sql_key, topic_key
from recall.core.ports import Embedder, Store
from recall.core.schema import Schema
from recall.core.words import terms, words
from recall.memory.search import current_version, search_notes

if TYPE_CHECKING:
    from recall.semantic.catalog import Catalog

NAMED_KINDS: tuple[Kind, ...] = tuple(kind for kind in get_args(Kind) if kind not in ("example", "feedback"))
"""Cached answers and feedback are reached by id alone, since they share their topics with taught questions."""


def digest(note: Note) -> str:
    """Stands for what a note says, without holding it."""
    return text_digest(f"{note.text} {sql_key(note.sql or '')}")


def text_digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()


class _RollbackError(Exception):
    pass


@dataclass(frozen=True)
class NoteRepository:
    store: Store
    embedder: Embedder | None
    source: str | None
    """None sees the notes of every database."""
    schema: Schema | None = None
    """None while the database has not been reached. Metrics are then only prose."""
    project: Path | None = None
    """The folder that the paths of knowledge files start from, for a caller who may see them."""
    progress: Callable[[str, int, int], None] = field(default=lambda *_: None, compare=False)
    """Is told what takes long, how much of it is done, and out of how much."""

    @property
    def caller(self) -> Caller:
        return self.store.caller

    def catalog(self) -> "Catalog | None":
        # A coding agent's hook must start fast, and has no use for a SQL parser.
        from recall.semantic.catalog import CATALOG_KINDS, catalog_of

        return catalog_of(self.select(CATALOG_KINDS), self.schema) if self.schema else None

    @contextmanager
    def transaction(self, *, dry_run: bool) -> Iterator[None]:
        """A dry run makes the real change and rolls it back, so that a preview cannot differ from what it previews."""
        with suppress(_RollbackError), self.store.transaction():
            yield
            if dry_run:
                raise _RollbackError

    def audience(self, note: Note, *, each_person: bool = False) -> list["NoteRepository"]:
        """The memory as each tenant that sees this note has it, or as each of their people does."""
        own = self.caller
        if not (note.shared or each_person):
            return [self]
        people = {(tenant, person) for tenant, person in self.store.people() if note.shared or tenant == own.tenant}
        viewers = {(own.tenant, ""), *((tenant, "") for tenant, _ in people), *(people if each_person else ())}
        callers = (replace(own, tenant=tenant, person=person) for tenant, person in sorted(viewers))
        return [replace(self, store=self.store.seen_by(caller)) for caller in callers]

    def changeable(self, notes: Iterable[Note]) -> list[Note]:
        return list(filter(self.caller.may_change, notes))

    def select(
        self, kinds: Collection[Kind] | None = None, statuses: Collection[NoteStatus] | None = ACTIVE
    ) -> list[Note]:
        return self.store.notes(self.source, kinds=kinds, statuses=statuses)

    def kept_elsewhere(self) -> str:
        """A remark for whoever has renamed or moved their database, and finds its notes gone."""
        sources = {note.source for note in self.store.notes(None, kinds=("rule", "metric", "table", "query"))} - {""}
        others = sorted(sources)[:5] if self.source and self.source not in sources and not self.caller.person else []
        advice = "If this is one of them under a new name, give the old one as --source-name."
        return f"There are notes for other databases: {', '.join(others)}. {advice}" if others else ""

    def rules(self) -> list[Note]:
        """The notes that have a check."""
        return self.store.notes(self.source, kinds=ADVICE_KINDS, having="check")

    def search(self, text: str, kinds: Collection[Kind], limit: int) -> list[Hit]:
        return search_notes(self.store, self.embedder, self.source, text, kinds, limit)

    def completing(self, text: str) -> list[Note]:
        """If the text's last word is in no note: those that have the others, and a word that starts with it."""
        *whole, begun = words(text) or [""]
        if not begun or self.store.match_words(sorted(terms(begun)), self.source, NAMED_KINDS, 1):
            return []

        def starts(own: str) -> bool:
            return any(word.startswith(begun) for word in words(own))

        wanted = terms(" ".join(whole))
        found = [note for note in self.select(NAMED_KINDS) if wanted <= note.terms and starts(note.gist)]
        return sorted(found, key=lambda note: (not starts(note.topic), len(note.topic)))

    def held_query(self, question: str) -> Note | None:
        """The question's taught query, if it is waiting for review."""
        held = self.store.notes(self.source, kinds=["query"], statuses=["needs_review"], key=topic_key(question))
        return next(iter(held), None)

    def rejections(self, question: str, sql: str | None = None) -> list[Note]:
        """The records of a person having retired this query, or any, as the answer to this question."""
        retired = self.store.notes(self.source, kinds=["example"], statuses=["forgotten"], key=topic_key(question))
        return [note for note in retired if sql in (None, note.sql)]

    def versions(self, note: Note, kind: Kind | None = None) -> list[Note]:
        """Every note that has had this one's topic and scope, oldest first."""
        kinds = ADVICE_KINDS if (kind := kind or note.kind) in ADVICE_KINDS else (kind,)
        same_key = self.store.notes(note.source or self.source, kinds=kinds, statuses=None, key=note.key)
        return [other for other in same_key if other.scope == note.scope]

    def named(self, reference: str, scope: str | None) -> list[Note]:
        """The note with this id, or else every note, of any status, with this topic."""
        if by_id := self.store.get([reference.strip()]):
            return by_id
        found = self.store.notes(self.source, kinds=NAMED_KINDS, statuses=None, key=topic_key(reference))
        return [note for note in found if scope is None or note.scope == scope]

    def target(self, reference: str, scope: str | None, preferred: NoteStatus = "active") -> Note:
        """The one note in use, or in review, that is meant. Never a guess."""
        named = self.named(reference, scope)
        candidates = [note for note in named if note.status in OPEN]
        for is_preferred in (
            lambda note: note.kind in ADVICE_KINDS,
            lambda note: note.scope is None,
            lambda note: bool(note.owner),
            lambda note: note.status == preferred,
            lambda note: note.source == self.source,
        ):
            candidates = list(filter(is_preferred, candidates)) or candidates
        if len(candidates) > 1:
            listed = "; ".join(
                f"{note.id} ({note.kind}, {note.scope or note.source or 'no scope'})" for note in candidates
            )
            hint = "Give a scope, or an id."
            raise RecallError("ambiguous_topic", f'"{reference}" names several notes: {listed}.', hint)
        if not candidates:
            raise self.no_such_topic(reference, named)
        return candidates[0]

    def quoting(self, text: str) -> list[Note]:
        """The notes that say exactly this, whatever its case and punctuation."""
        key = topic_key(text)
        return [note for note in self.select(ADVICE_KINDS, OPEN) if topic_key(note.text) == key]

    def no_such_topic(self, reference: str, retired: Sequence[Note] = ()) -> RecallError:
        successor = current_version(self.store, retired[-1]) if retired else None
        if successor and successor.status in OPEN:
            hint = f'It was replaced by "{successor.topic}" ({successor.id}).'
        elif close := [hit.note for hit in search_notes(self.store, None, self.source, reference, NAMED_KINDS, 3)]:
            names = (f'"{note.topic}"' + (f" in scope {note.scope}" if note.scope else "") for note in close)
            hint = f"Did you mean {' or '.join(names)}? For a new topic, use remember."
        else:
            hint = "`recall memory list` shows the topics. For a new one, use remember."
        return RecallError("no_such_topic", f'There is no note in use on "{reference[:200]}".', hint)

    def lineage(self, notes: Sequence[Note], *, forwards: bool) -> list[Note]:
        """These notes and those that they replaced, and optionally those that replaced them. Oldest first."""
        # Most links stay within a topic, so one read serves them all.
        at_hand = {other.id: other for note in {n.key: n for n in notes}.values() for other in self.versions(note)}
        found: dict[str, Note] = {}
        waiting = list(notes)
        while waiting:
            note = waiting.pop()
            found[note.id] = note
            for link in (note.supersedes, note.superseded_by if forwards else None):
                if link and link not in found:
                    waiting += [at_hand[link]] if link in at_hand else self.store.get([link])
        return sorted(found.values(), key=lambda note: (note.created_at, note.version))

    def history(self, reference: str, scope: str | None) -> list[Note]:
        return self.lineage(self.named(reference, scope), forwards=True)
