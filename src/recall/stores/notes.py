"""The notes that a caller may see, and their search."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, get_args

from recall.core.errors import RecallError
from recall.core.notes import ACTIVE, Kind, Note, NoteStatus
from recall.core.ports import Embedder, Vectors
from recall.stores.engine import EVERY_TENANT, VISIBLE, Owner, Selection, indexable, words_of
from recall.stores.records import dump_note, load_note
from recall.stores.revisions import Revisions
from recall.stores.view import Embedded

_BATCH, _MOST_BY_ID = 100, 50_000
_WAIT_FOR_VECTORS_SECONDS = 2
_OWN = f"tenant IN (:tenant, '{EVERY_TENANT}') AND owner IN ('', :person)"
_HOME = f"CASE WHEN :shared THEN '{EVERY_TENANT}' ELSE :tenant END"


class StoredNotes(Revisions):
    def put(self, note: Note) -> None:
        self.caller.require_right_to(note)
        row = {
            "id": note.id,
            "shared": note.shared,
            "owner": note.owner,
            "status": note.status,
            "has_check": bool(note.check),
            "has_disputed_by": bool(note.disputed_by),
            "body": dump_note(note),
        }
        with self.transaction():
            same = f"id = :id AND tenant = {_HOME} AND owner = :owner"
            if before := self._execute(f"SELECT status FROM notes WHERE {same}", **row):
                changes = "status = :status, has_check = :has_check, has_disputed_by = :has_disputed_by, body = :body"
                self._execute(f"UPDATE notes SET {changes} WHERE {same}", **row)
            else:
                ((seq,),) = self._execute(
                    f"""INSERT INTO notes
                            (id, tenant, owner, source, kind, key, scope, status, has_check, has_disputed_by, body)
                        VALUES (:id, {_HOME}, :owner, :source, :kind, :key, :scope, :status, :has_check,
                                :has_disputed_by, :body)
                        RETURNING seq""",
                    **row,
                    source=indexable(note.source),
                    kind=note.kind,
                    key=indexable(note.key),
                    scope=indexable(note.scope or ""),
                )
                self.engine.index_words(seq, words_of([note.kind], note.terms))
            self._revise([note.kind], shared=note.shared)
            if before != [(note.status,)] and note.kind != "example":
                self._announce(note, is_new=not before)

    def delete(self, ids: Collection[str]) -> None:
        if not ids:
            return
        with self.transaction():
            for (body,) in self._execute(f"DELETE FROM notes WHERE id IN :ids AND {_OWN} RETURNING body", ids=ids):
                self.caller.require_right_to(note := load_note(body))
                self._revise([note.kind], shared=note.shared)
                if note.kind != "example":
                    self.record("note_deleted", note.id, {})

    def bar(self, digests: Collection[str]) -> None:
        with self.transaction():
            for digest in digests:
                self._execute("INSERT INTO barred VALUES (:tenant, :digest) ON CONFLICT DO NOTHING", digest=digest)

    def barred(self) -> frozenset[str]:
        return frozenset(digest for (digest,) in self._execute("SELECT digest FROM barred WHERE tenant = :tenant"))

    def get(self, ids: Collection[str]) -> list[Note]:
        if not any(ids):
            return []
        stamps, kept = ({}, {}) if self.is_in_transaction else (self._stamps(), self.backing.by_id)
        who = self.caller.tenant, self.caller.person
        known = filter(None, (kept.get((*who, note_id)) for note_id in ids))
        found = {seq: note for stamp, seq, note in known if stamp == stamps.get(note.kind)}
        if missing := {*ids} - {"", *(note.id for note in found.values())}:
            if len(kept) > _MOST_BY_ID:
                kept.clear()
            # Wrapped, or SQLite would go through the tenant's notes and not through the ids.
            reading = f"SELECT seq, body FROM notes WHERE id IN :ids AND coalesce({VISIBLE}, false)"
            for seq, body in self._execute(reading, ids=missing):
                found[seq] = note = load_note(body)
                kept[*who, note.id] = stamps.get(note.kind), seq, note
        return [found[seq] for seq in sorted(found)]

    def notes(
        self,
        source: str | None,
        *,
        kinds: Collection[Kind] | None = None,
        statuses: Collection[NoteStatus] | None = ACTIVE,
        key: str | None = None,
        having: Literal["check", "disputed_by"] | None = None,
    ) -> list[Note]:
        selection = self._selection(source, kinds)
        filters = ((statuses, "status IN :statuses"), (key, "key = :key"), (having, f"has_{having}"))
        where = " AND ".join([selection.where, *(condition for value, condition in filters if value is not None)])
        selecting = f"SELECT body FROM notes WHERE {where} ORDER BY seq"

        def read() -> list[Note]:
            rows = self.engine.execute(selecting, **vars(selection), statuses=statuses, key=key and indexable(key))
            return [load_note(body) for (body,) in rows]

        name = selecting, source, tuple(selection.kinds), None if statuses is None else tuple(statuses), key
        return list(self.derived(name, selection.kinds, read))

    def count(self, source: str | None = None, kinds: Collection[Kind] | None = None) -> int:
        selection = self._selection(source, kinds)
        counting = f"SELECT count(*) FROM notes WHERE status = 'active' AND {selection.where}"
        return self.derived(
            (counting, selection), selection.kinds, lambda: int(self.engine.execute(counting, **vars(selection))[0][0])
        )

    def match_words(self, words: Sequence[str], source: str | None, kinds: Collection[Kind], limit: int) -> list[str]:
        wanted = words_of(self._stamps().keys() & kinds, words)
        return self.engine.match_words(sorted(wanted), self._selection(source, kinds), limit) if wanted else []

    def match_meaning(
        self, text: str, embedder: Embedder, source: str | None, kinds: Collection[Kind], limit: int
    ) -> Mapping[str, float]:
        selection = self._selection(source, kinds)
        finding = f"SELECT 1 FROM notes WHERE {selection.where} LIMIT 1"
        has_any = self.derived((finding, selection), kinds, lambda: self.engine.execute(finding, **vars(selection)))
        if not has_any or (asked := embedder.embed([text], is_query=True)) is None:
            return {}
        # A server may give a model's name to another model, and then the width is all that tells them apart.
        space = f"{embedder.name}/{asked.shape[1]}"
        newest = self.derived(("newest", selection), kinds, lambda: self._newest(selection.owners))
        embedded = {owner: self._embed(owner, seq, embedder, space) for owner, seq in newest.items()}
        return self.engine.nearest(space, asked[0], selection, limit, embedded)

    def _newest(self, owners: Collection[Owner]) -> dict[Owner, int]:
        """For each by itself, since tenants write at the same time, and so commit out of turn."""
        finding = "SELECT coalesce(max(seq), 0) FROM notes WHERE tenant = :tenant AND owner = :person"
        return {own: self.engine.execute(finding, tenant=own[0], person=own[1])[0][0] for own in owners}

    def _selection(self, source: str | None, kinds: Collection[Kind] | None) -> Selection:
        chosen = get_args(Kind) if kinds is None else tuple(kinds)
        return Selection(self.caller.tenant, self.caller.person, source and indexable(source), chosen)

    def _announce(self, note: Note, *, is_new: bool) -> None:
        assert self.backing.uncommitted.notes is not None
        self.backing.uncommitted.notes.append((note, is_new))
        detail = {"kind": note.kind, "topic": note.topic, "version": note.version, "shared": note.shared}
        if note.owner:
            del detail["topic"]
        self.record("note_added" if is_new else f"note_{note.status}", note.id, detail)

    def _embed(self, owner: Owner, newest: int, embedder: Embedder, space: str) -> int:
        """Vectors are made at their owner's first search, so that no write and no other tenant waits for a model.

        Returns the seq up to which the owner's notes have them.
        """
        done = self.backing.embedded.setdefault((space, owner), Embedded())
        may_be_rolled_back = self.is_in_transaction
        # While one search indexes a whole memory, the others go on with what there is.
        if done.last_seq < newest and not may_be_rolled_back and done.lock.acquire(timeout=_WAIT_FOR_VECTORS_SECONDS):
            try:
                while rows := self.engine.execute(
                    """SELECT seq, body FROM notes WHERE seq > :after AND tenant = :tenant AND owner = :person
                         AND NOT EXISTS (SELECT 1 FROM vectors WHERE space = :space AND vectors.seq = notes.seq)
                       ORDER BY seq LIMIT :batch""",
                    space=space,
                    after=done.last_seq,
                    tenant=owner[0],
                    person=owner[1],
                    batch=_BATCH,
                ):
                    if (vectors := embedder.embed([load_note(body).gist for _, body in rows])) is None:
                        return max(done.last_seq, int(rows[0][0]) - 1)
                    try:
                        self._keep_vectors(space, [seq for seq, _ in rows], vectors)
                    except RecallError:  # A search must not fail for a store that cannot be written just now.
                        return max(done.last_seq, int(rows[0][0]) - 1)
                    done.last_seq = rows[-1][0]
                done.last_seq = max(done.last_seq, newest)
            finally:
                done.lock.release()
        return done.last_seq

    def _keep_vectors(self, space: str, seqs: Sequence[int], vectors: Vectors) -> None:
        adding = "INSERT INTO vectors SELECT :space, seq, :vector FROM notes WHERE seq = :seq ON CONFLICT DO NOTHING"
        with self.transaction(is_incidental=True):
            for seq, vector in zip(seqs, vectors, strict=True):
                self.engine.execute(adding, space=space, seq=seq, vector=self.engine.pack(vector))
