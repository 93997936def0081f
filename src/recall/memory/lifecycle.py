"""A note's life. Each change is one transaction, and none overwrites: the old note stays as history."""

from collections.abc import Collection
from dataclasses import replace

from recall.core.changes import Affected, Change
from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, BY_DEFINITION, BY_RIVAL, BY_UNDO, DERIVED_KINDS, OPEN, Note, topic_key
from recall.core.records import now
from recall.core.schema import Schema
from recall.memory.cascade import hold_dependents, release_dependents
from recall.memory.conflicts import contradicted_notes, end_disputes, mark_disputed, offers, similar_notes
from recall.memory.dependencies import tie_to_schema
from recall.memory.repository import NAMED_KINDS, NoteRepository
from recall.memory.restating import vouched_for
from recall.memory.search import current_version


def remember(notes: NoteRepository, note: Note) -> Change:
    """Raises `topic_exists`. A preference that comes with a key is that person's own."""
    note = replace(note, owner=notes.caller.person) if note.kind == "preference" else note
    _require_free(notes, note)
    # Searching may load a model, which is too slow to do while other writers wait.
    similar = similar_notes(notes, note) if note.kind in ADVICE_KINDS else []
    with notes.store.transaction():
        _require_free(notes, note)
        if successor := _corrected_to(notes, note):
            reason = (
                f'It repeats what "{successor.topic}" said before it was corrected. To go back, correct that topic.'
            )
            return Change(add(notes, note.moved_to("needs_review", reason, by=BY_RIVAL)), [successor])
        note = add(notes, note)
        disputed = [mark_disputed(notes, other.id, note) for other in contradicted_notes(notes, note, similar)]
        affected = hold_dependents(notes, None, note, "is new") if note.check else []
    return Change(note, offers(disputed, similar), affected)


def _corrected_to(notes: NoteRepository, note: Note) -> Note | None:
    """The note in use that replaced these very words. An agent that copies them from an old file revives nothing."""
    retired = notes.select(["convention"], ["superseded"]) if note.kind == "convention" else []
    same = (old for old in retired if (topic_key(old.text), old.scope) == (topic_key(note.text), note.scope))
    heads = (current_version(notes.store, old) for old in same)
    in_use = (head for head in heads if head.status == "active")
    return next((head for head in in_use if topic_key(head.text) != topic_key(note.text)), None)


def add(notes: NoteRepository, note: Note) -> Note:
    note = replace(note, version=max([note.version, *(other.version + 1 for other in notes.versions(note))]))
    notes.store.put(note)
    return note


def supersede(notes: NoteRepository, old: Note, new: Note, *, spare: Collection[str] = ()) -> Change:
    """Put `new` in the place of `old`. If `new` is already stored under its own topic, it just takes over."""
    if old.shared and not notes.caller.is_operator and (new.key, new.scope) == (old.key, old.scope):
        return override(notes, old, new, spare=spare)
    with notes.store.transaction():
        if not notes.store.get([new.id]):
            new = replace(new, shared=old.shared or new.shared, owner=old.owner)
        rivals = [other for other in notes.versions(new) if other.status == "active" and other.id != old.id]
        twin = next((other for other in rivals if other.content == new.content), None)
        if rivals and not twin:
            raise _taken(rivals[0])
        successor = twin or new
        # A rival that waited in review was weighed against the old note, and goes with it.
        waiting = [each for each in notes.versions(old) if each.status == "needs_review" and each.id != successor.id]
        for retired in {note.id: note for note in (*notes.changeable(waiting), old)}.values():
            notes.store.put(retired.moved_to("superseded", successor=successor.id))
        successor = replace(successor.moved_to("active"), supersedes=(twin and twin.supersedes) or old.id)
        if notes.store.get([successor.id]):
            notes.store.put(successor := replace(successor, disputed_by=()))
        else:
            successor = add(notes, replace(successor, version=old.version + 1))
        end_disputes(notes, old)
        affected = hold_dependents(notes, old, successor, "was corrected", spare=spare)
        return Change(successor, affected=affected, replaced=notes.store.get([old.id])[0])


def override(notes: NoteRepository, old: Note, new: Note, *, spare: Collection[str] = ()) -> Change:
    """Hide a note from this tenant, or this person, behind one of their own. It stays in use for everyone else."""
    with notes.store.transaction():
        affected = hold_dependents(notes, old, new, "was corrected", spare=spare)
        return Change(add(notes, new.moved_to("active")), affected=affected, replaced=old)


def share(notes: NoteRepository, note: Note) -> Change:
    """Give every tenant the note as it stands. Its earlier versions stay where they were."""
    notes.caller.require_operator("share a note")
    if note.shared:
        return Change(note)
    if note.kind not in NAMED_KINDS or note.status != "active":
        raise RecallError("bad_note", f'"{note.topic}" is not a note in use.', "Confirm it, or teach it, first.")
    if own := [cited.topic for cited in notes.store.get(note.cites) if not cited.shared]:
        raise RecallError("bad_note", f'"{note.topic}" rests on "{own[0]}", which is not shared.', "Share that first.")
    with notes.store.transaction():
        notes.store.delete([note.id])
        if hidden := next((other for other in notes.versions(note) if other.shared and other.status == "active"), None):
            return supersede(notes, hidden, note)
        notes.store.put(shared := replace(note, shared=True, owner="", changed_at=now()))
        # The other tenants' queries were written without it.
        hold_dependents(notes, None, shared, "is new", spare={other.id for other in notes.select(DERIVED_KINDS, OPEN)})
    return Change(shared)


def overrule_file(notes: NoteRepository, change: Change, path: str, words: str) -> Change:
    """Record a rule that stood only in a file as replaced, so that it is withheld like any other that was retired."""
    new = change.note
    assert new is not None
    old = Note(kind=new.kind, topic=new.topic, text=words, scope=new.scope, authority="curated", file=path, version=0)
    old = replace(old.moved_to("superseded", successor=new.id), created_at=new.created_at)
    notes.store.put(old)
    return replace(change, replaced=change.replaced or old)


def forget(notes: NoteRepository, note: Note, reason: str = "", *, by: str = "", spare: Collection[str] = ()) -> Change:
    with notes.store.transaction():
        if note.kind == "feedback":
            notes.store.delete([note.id])
            return Change(note.moved_to("forgotten"))
        forgotten = note.moved_to("forgotten", reason, by=by)
        notes.store.put(forgotten)
        end_disputes(notes, note)
        # Nothing was built on a rival that only ever waited in review.
        affected = [] if note.held_by == BY_RIVAL else hold_dependents(notes, note, None, "was forgotten", spare=spare)
    return Change(forgotten, affected=affected)


def undo(notes: NoteRepository, reference: str, scope: str | None) -> Change:
    """Take back the last remember, correction or forget on a topic."""
    with notes.store.transaction():
        heads = {(head := current_version(notes.store, note)).id: head for note in notes.named(reference, scope)}
        steps = [n for n in heads.values() if n.status != "superseded" and n.held_by not in (BY_UNDO, BY_RIVAL)]
        if not steps:
            raise notes.no_such_topic(reference)
        last = max(steps, key=lambda note: note.changed_at)
        if last.status == "forgotten":
            # An older forget lies beneath whatever was remembered on the topic since.
            last = next((note for note in notes.versions(last) if note.status in OPEN and note.id in heads), last)
        return (
            _restore(notes, last, last)
            if last.status == "forgotten"
            else take_back(notes, last, "It was undone.", BY_UNDO)
        )


def take_back(notes: NoteRepository, note: Note, reason: str, by: str) -> Change:
    """As if it had never been written: the note that it replaced is in use again."""
    undone = note.moved_to("forgotten", reason, by=by)
    notes.store.put(undone)
    end_disputes(notes, note)
    previous = [old for old in notes.store.get([note.supersedes or ""]) if old.superseded_by == note.id]
    # What was built under the undone note is held, and what that note had held is let go.
    spare = _not_built_under(notes, note)
    held = hold_dependents(notes, replace(note, supersedes=None), None, "was undone", spare=spare, mark=BY_UNDO)
    held += _lift_rejections(notes, note)
    if not previous:
        return Change(undone, affected=[*held, *release_dependents(notes, note)])
    restored = _restore(notes, previous[0], note)
    return Change(restored.note, affected=[*held, *restored.affected], replaced=undone)


def _not_built_under(notes: NoteRepository, rule: Note) -> set[str]:
    """Ids of what is older than the rule, or was held back by it."""
    stores = (each.store for each in notes.audience(rule))
    derived = (
        note for store in stores for note in store.notes(rule.source or None, kinds=DERIVED_KINDS, statuses=OPEN)
    )

    def is_older(note: Note) -> bool:  # Being held for a definition changes a note without anyone vouching for it.
        return (note.created_at if BY_DEFINITION in note.held_by.split() else note.changed_at) < rule.created_at

    return {note.id for note in derived if is_older(note) or rule.id in note.held_by.split()}


def _lift_rejections(notes: NoteRepository, correction: Note) -> list[Affected]:
    """An answer that was marked wrong for the sake of a correction is right again without it."""
    rejected = [note for note in notes.select(("query", "example"), ["forgotten"]) if note.held_by == correction.id]
    notes.store.delete([note.id for note in rejected if note.kind == "example"])
    free = (note for note in rejected if all(other.status not in OPEN for other in notes.versions(note)))
    restored = [note.moved_to("active") for note in free if note.kind == "query"]
    for note in restored:
        notes.store.put(note)
    return [Affected.of_note(note, "It is back in use.") for note in restored]


def _restore(notes: NoteRepository, note: Note, cause: Note) -> Change:
    _require_free(notes, note)
    restored = replace(note.moved_to("active"), disputed_by=())
    notes.store.put(restored)
    return Change(restored, affected=release_dependents(notes, cause))


def confirm(notes: NoteRepository, note: Note, schema: Schema | None) -> Change:
    """Put a note that is in review into use, as true of today's schema. It replaces any that has its topic."""
    with notes.store.transaction():
        (note,) = notes.store.get([note.id]) or [note.moved_to("forgotten")]
        if note.status != "needs_review":
            return Change(note)
        if schema and note.source == notes.source:
            note = vouched_for(tie_to_schema(note, schema), notes.catalog())
        if rival := next((other for other in notes.versions(note) if other.status == "active"), None):
            return supersede(notes, rival, note)
        # A confirmed answer from the cache is as good as one written today.
        confirmed = replace(note.moved_to("active"), created_at=now() if note.kind == "example" else note.created_at)
        notes.store.put(confirmed)
    return Change(confirmed)


def resolve(notes: NoteRepository, note: Note, keep: str) -> Change:
    """Settle the dispute that this note is in, by keeping the `newer`, the `older` or `both`."""
    pairs = [(note, newer) for newer in notes.store.get(note.disputed_by)]
    pairs = pairs or [(older, note) for older in notes.select(ADVICE_KINDS, OPEN) if note.id in older.disputed_by]
    if not pairs:
        raise RecallError("no_such_topic", f'"{note.topic}" is in no dispute.', "`recall memory review` lists them.")
    if len(pairs) > 1 and pairs[0][1] is note:
        message = f'"{note.topic}" disputes several notes: {", ".join(older.id for older, _ in pairs)}.'
        raise RecallError("ambiguous_topic", message, "Give the id of the older note.")
    older, newer = pairs[-1]
    if keep == "both" and older.held_by == BY_RIVAL:
        hint = "Keep one. To combine them, then correct it."
        raise RecallError("bad_note", f'"{older.topic}" cannot have two notes in one scope.', hint)
    if keep == "both":
        remaining = tuple(other for other in older.disputed_by if other != newer.id)
        notes.store.put(settled := replace(older, disputed_by=remaining, changed_at=now()))
        return Change(settled)
    if keep not in ("newer", "older"):
        raise RecallError("bad_note", f"{keep!r} is no way to settle a dispute.", "Keep newer, older or both.")
    if keep == "newer":
        return supersede(notes, older, newer)
    # What was there before the newer note was written by the older one, and is as right as ever.
    change = supersede(notes, newer, older, spare=_not_built_under(notes, newer))
    return replace(change, affected=[*change.affected, *release_dependents(notes, newer)])


def _require_free(notes: NoteRepository, note: Note) -> None:
    taken = (other for other in notes.versions(note) if other.status in OPEN and other.held_by != BY_RIVAL)
    if other := next(taken, None):
        raise _taken(other)


def _taken(note: Note) -> RecallError:
    scope = f" in scope {note.scope}" if note.scope else ""
    return RecallError(
        "topic_exists",
        f'"{note.topic}" already has a note{scope} ({note.id}). Nothing was changed.',
        f'To replace it, correct it: `recall memory correct "{note.topic}" "NEW TEXT"`, or memory.correct().',
    )
