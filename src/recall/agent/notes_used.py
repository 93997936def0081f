"""Which notes an answer rests on."""

from recall.agent.deps import Deps
from recall.agent.retrieval.citations import cited_notes
from recall.agent.runner import Done
from recall.core.notes import Note
from recall.memory.search import current_version
from recall.memory.subjects import is_named


def notes_used(done: Done, deps: Deps) -> list[Note]:
    plan, grounding = done.plan, done.grounding
    if plan.basis:  # Code read no note. It built on the answer before, if on anything.
        return [note for past in grounding.history[-1:] for note in deps.store.get(past.cites)]
    if plan.match is None:
        return cited_notes(grounding, plan.sql)
    stored = plan.match.note
    behind = (current_version(deps.store, note) for note in deps.store.get(stored.cites))
    named = (note for note in grounding.notes if note.kind in ("rule", "metric") and is_named(note, stored.text))
    used = (*([stored] if plan.origin == "verified" else []), *behind, *named)
    return list({note.id: note for note in used if note.status == "active"}.values())
