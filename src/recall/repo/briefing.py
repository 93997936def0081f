"""What a coding agent is told before it starts on a task."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from recall.core.notes import BY_CODE, Kind, Note
from recall.core.ports import RepositoryIndex
from recall.core.repository import Outdated, Passage, Violation
from recall.core.words import terms
from recall.memory.repository import NoteRepository
from recall.memory.restatements import Restatements
from recall.repo.enforcement import binding_notes, imports_against
from recall.repo.evidence import find_evidence, outdated_places
from recall.repo.standing import STANDING_KINDS, standing_notes

T = TypeVar("T", Note, Passage)
DEFAULT_BUDGET = 2000
_CHARACTERS_A_TOKEN = 4
_LINE_OVERHEAD = 40
_MATCHED_KINDS: tuple[Kind, ...] = ("decision", "bug")
_LEAST_SCORE = 0.2
_PLACES = 5
_LATEST_RETIRED = 20


@dataclass(frozen=True)
class Briefing:
    conventions: list[Note] = field(default_factory=list)
    left_out: int = 0
    """How many conventions in scope did not fit."""
    matches: list[Note] = field(default_factory=list)
    evidence: list[Passage] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    outdated: list[Outdated] = field(default_factory=list)


def brief(notes: NoteRepository, index: RepositoryIndex, query: str, paths: Collection[str], budget: int) -> Briefing:
    """`budget` is in tokens. The conventions may take all of it but the third that the matches need."""
    standing, restatements = standing_notes(notes, paths), Restatements(notes)
    matches, evidence = matching_notes(notes, query, _MATCHED_KINDS), find_evidence(query, index, restatements)
    room = budget * _CHARACTERS_A_TOKEN
    wanted = {note.id for note in matching_notes(notes, query, STANDING_KINDS)}
    by_need = sorted(standing, key=lambda note: note.id not in wanted)
    kept = _fitting(by_need, room - min(room // 3, _size([*matches, *evidence])))
    matches = _fitting(matches, room - _size(kept))
    evidence = _fitting(evidence, room - _size([*kept, *matches]))
    shown = {*paths, *(passage.path for passage in evidence)}
    return Briefing(
        conventions=[note for note in standing if note in kept],
        left_out=len(standing) - len(kept),
        matches=matches,
        evidence=evidence,
        violations=[found for found in imports_against(binding_notes(notes), index) if found.path in shown],
        outdated=outdated_places(index, restatements, latest=_LATEST_RETIRED),
    )


def opening_brief(notes: NoteRepository, index: RepositoryIndex, budget: int) -> Briefing:
    """For the start of a session, when the agent has just read its instruction files for itself."""
    standing = standing_notes(notes)
    kept = _fitting(standing, budget * _CHARACTERS_A_TOKEN)
    outdated = outdated_places(index, Restatements(notes), ["instructions"], latest=_LATEST_RETIRED)
    return Briefing(kept, len(standing) - len(kept), outdated=outdated)


def prompt_brief(notes: NoteRepository, prompt: str, budget: int) -> Briefing:
    in_force = {note.id for note in standing_notes(notes)}
    conventions = [note for note in matching_notes(notes, prompt, STANDING_KINDS) if note.id in in_force]
    kept = _fitting([*conventions, *matching_notes(notes, prompt, _MATCHED_KINDS)], budget * _CHARACTERS_A_TOKEN)
    return Briefing([n for n in kept if n in conventions], matches=[n for n in kept if n not in conventions])


def matching_notes(notes: NoteRepository, query: str, kinds: Collection[Kind]) -> list[Note]:
    found = [hit.note for hit in notes.search(query, kinds, _PLACES) if hit.score >= _LEAST_SCORE]
    wanted = terms(query)
    waiting = [n for n in notes.select(kinds, ["needs_review"]) if n.held_by == BY_CODE and wanted & n.terms]
    return [*found, *sorted(waiting, key=lambda note: -len(wanted & note.terms))[:_PLACES]]


def _size(items: Iterable[Note | Passage]) -> int:
    def parts(item: Note | Passage) -> Sequence[object]:
        if isinstance(item, Passage):
            return item.path, item.heading, item.text
        return item.topic, item.text, item.reason, item.scope or "", item.check or "", item.status_reason

    return sum(_LINE_OVERHEAD + sum(len(str(part)) for part in parts(item)) for item in items)


def _fitting(items: Sequence[T], room: int) -> list[T]:
    kept = []
    for item in items:
        if (size := _size([item])) <= room:
            kept.append(item)
            room -= size
    return kept
