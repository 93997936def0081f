"""Removes notes for good, history included."""

from dataclasses import replace

from recall.core.changes import Change
from recall.core.notes import OPEN, Note, topic_key
from recall.core.turns import Turn
from recall.memory.cascade import hold_dependents
from recall.memory.conflicts import end_disputes
from recall.memory.repository import NoteRepository, digest


def purge(notes: NoteRepository, reference: str, scope: str | None) -> Change:
    """An id purges that one version. A topic purges every version, and those that they replaced."""
    store = notes.store
    with store.transaction():
        named = notes.named(reference, scope) or notes.versions(Note(kind="example", topic=reference, text=reference))
        if not named:
            raise notes.no_such_topic(reference)
        doomed = named if named[0].id == reference.strip() else notes.lineage(named, forwards=False)
        affected = []
        for note in doomed:
            if note.status in OPEN:
                affected += hold_dependents(notes, note, None, "was purged")
                end_disputes(notes, note)
        widest = max(doomed, key=lambda note: (note.shared, not note.owner))
        # Each person's conversations are reached through their own view, and the notes go last.
        for each in notes.audience(widest, each_person=True):
            _erase_traces(each, doomed)
        store.delete([note.id for note in doomed])
        store.bar([digest(note) for note in doomed])
    store.scrub_files()
    left = {note.id: note for note in store.get([item.id for item in affected])}
    held = [replace(item, reason=left[item.id].status_reason) for item in affected if item.id in left]
    return Change(None, affected=held)


def _erase_traces(notes: NoteRepository, doomed: list[Note]) -> None:
    store = notes.store
    ids, keys = {note.id for note in doomed}, {note.key for note in doomed if note.sql}
    texts = {note.text for note in doomed}
    # As a person would have said it in a conversation. A few letters would match any message.
    quotes = {text.partition("\n")[0].rstrip(".").lower() for text in texts if len(text) > 10}
    erased = set(ids)
    topics = {f'"{note.topic}"' for note in doomed}

    # What Recall derived by itself may quote the purged words, so it goes too. What people wrote stays.
    for note in notes.changeable(store.notes(None, statuses=None)):
        is_derived = ids.intersection(note.cites) or note.key in keys or any(text in note.reason for text in texts)
        if note.authority == "learned" and is_derived:
            store.delete([note.id])
            erased.add(note.id)
        elif any(topic in note.status_reason for topic in topics):
            store.put(replace(note, status_reason="It was built on a note that has been purged."))

    def quotes_it(past: Turn) -> bool:
        is_about_it = keys.intersection(map(topic_key, (past.question, past.standalone)))
        is_built_on_it = ids.intersection([*past.cites, past.served_from])
        return bool(is_about_it or is_built_on_it) or any(said in past.question.lower() for said in quotes)

    store.delete_turns([past.id for past in store.turns(None) if quotes_it(past)])
    for dashboard in store.dashboards():
        if len(kept := tuple(tile for tile in dashboard.tiles if not quotes_it(tile.turn))) < len(dashboard.tiles):
            store.put_dashboard(replace(dashboard, tiles=kept))
    store.erase_quotes({*erased, *quotes})
