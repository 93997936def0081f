"""What a coding agent is told: before a task, at the start of a session, with a prompt, and when it touches a file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from recall.core.notes import ADVICE_KINDS, OPEN, Hit, Kind, Note
from recall.core.ports import RepositoryIndex
from recall.core.repository import Outdated, Passage, Violation
from recall.core.words import terms
from recall.memory.relevance import leading, relevant_notes
from recall.memory.repository import NoteRepository
from recall.memory.restatements import Restatements
from recall.repo.code.scopes import covers, is_label
from recall.repo.enforcement import binding_notes, imports_against
from recall.repo.evidence import find_evidence, outdated_places
from recall.repo.standing import is_in_force, standing_notes

T = TypeVar("T", Note, Passage)
DEFAULT_BUDGET = 2000
_CHARACTERS_A_TOKEN = 4
_LINE_OVERHEAD = 40
_MATCHED_KINDS: tuple[Kind, ...] = ("decision", "bug")
# An agent that asks would rather have a doubtful note than none. One that did not ask would not.
_FLOOR_WHEN_ASKED, _FLOOR_UNASKED = 0.15, 0.3
_NEAR_THE_BEST, _NEARER_THE_BEST = 0.5, 0.75
_FILED_MARGIN, _SURE_BY_WORDS = 0.07, 0.6
_MOST_MATCHES, _MOST_TIED = 3, 10
_FEW_RULES = 10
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
    problems: list[str] = field(default_factory=list)
    passed_over: list[Note] = field(default_factory=list)
    """Rules in instruction files that do not seem to bear on the task."""

    @property
    def items(self) -> list[object]:
        return [*self.conventions, *self.matches, *self.outdated, *self.problems]

    def only(self, is_kept: Callable[[object], bool]) -> "Briefing":
        conventions = [note for note in self.conventions if is_kept(note)]
        return replace(
            self,
            conventions=conventions,
            left_out=self.left_out if conventions else 0,
            matches=[note for note in self.matches if is_kept(note)],
            outdated=[place for place in self.outdated if is_kept(place)],
            problems=[problem for problem in self.problems if is_kept(problem)],
        )


def brief(notes: NoteRepository, index: RepositoryIndex, query: str, paths: Collection[str], budget: int) -> Briefing:
    """`budget` is in tokens. The conventions may take all of it but the third that the matches need."""
    standing, restatements = standing_notes(notes, paths), Restatements(notes)
    hits = [hit.note for hit in _hits(notes, query, standing, _FLOOR_WHEN_ASKED)]
    matches = [*(note for note in hits[:_MOST_MATCHES] if note.kind in _MATCHED_KINDS), *_tied_notes(notes, paths)]
    matches = list({note.id: note for note in matches}.values())
    wanted = {note.id: note for note in hits[:_MOST_MATCHES] if note.kind not in _MATCHED_KINDS}
    always = {note.id: note for note in _unconditional(standing, paths)}
    chosen = {note.id: note for note in (*wanted.values(), *always.values())}

    evidence = find_evidence(query, index, restatements, notes.select(["convention"], OPEN), notes.embedder)
    room = budget * _CHARACTERS_A_TOKEN
    kept = _fitting(list(chosen.values()), room - min(room // 3, _size([*matches, *evidence])))
    matches = _fitting(matches, room - _size(kept))
    evidence = _fitting(evidence, room - _size([*kept, *matches]))
    shown = {*paths, *(passage.path for passage in evidence)}
    return Briefing(
        conventions=kept,
        left_out=len(chosen) - len(kept),
        matches=matches,
        evidence=evidence,
        violations=[found for found in imports_against(binding_notes(notes), index) if found.path in shown],
        outdated=outdated_places(index, restatements, latest=_LATEST_RETIRED),
        problems=_disputes(notes),
        passed_over=[note for note in standing if note.id not in chosen],
    )


def opening_brief(
    notes: NoteRepository, index: RepositoryIndex, budget: int, is_read: Callable[[str], bool]
) -> Briefing:
    """For the start of a session. `is_read` tells which instruction files the agent has just read for itself."""
    standing = standing_notes(notes)
    unread = {file for file in {note.file for note in standing if note.line} if not is_read(file)}
    filed = [note for note in standing if _is_only_filed(note) and note.file in unread and not note.scope]
    chosen = [*(note for note in standing if not _is_only_filed(note)), *filed]
    kept = _fitting(chosen, budget * _CHARACTERS_A_TOKEN)
    outdated = outdated_places(index, Restatements(notes), ["instructions"], latest=_LATEST_RETIRED)
    return Briefing(kept, len(chosen) - len(kept), outdated=outdated, problems=_disputes(notes))


def prompt_brief(notes: NoteRepository, prompt: str, budget: int, is_new: Callable[[Note], bool]) -> Briefing:
    standing = standing_notes(notes)
    hits = _hits(replace(notes, embedder=None), prompt, standing, _FLOOR_UNASKED)
    # Loading a model is of no use where the words are enough, for "yes, go on", or once everything has been said.
    is_settled = (hits and hits[0].score >= _SURE_BY_WORDS) or len(terms(prompt)) < 3
    if notes.embedder and not is_settled and any(map(is_new, notes.select(ADVICE_KINDS, OPEN))):
        hits = _hits(notes, prompt, standing, _FLOOR_UNASKED)
    return _of([hit.note for hit in hits[:_MOST_MATCHES]], budget)


def touching_brief(
    notes: NoteRepository, paths: Collection[str], budget: int, is_new: Callable[[Note], bool]
) -> Briefing:
    """The bugs and decisions of these files, and the conventions that hold for them and not everywhere."""
    if not paths:
        return Briefing()
    scoped = [note for note in standing_notes(notes, paths) if note.scope and not is_label(note.scope)]
    return _of(list(filter(is_new, (*_tied_notes(notes, paths), *_unconditional(scoped, paths)))), budget)


def _of(chosen: Sequence[Note], budget: int) -> Briefing:
    kept = _fitting(chosen, budget * _CHARACTERS_A_TOKEN)
    conventions = [note for note in kept if note.kind not in _MATCHED_KINDS]
    return Briefing(conventions, matches=[note for note in kept if note.kind in _MATCHED_KINDS])


def _hits(notes: NoteRepository, query: str, standing: Iterable[Note], floor: float) -> list[Hit]:
    in_scope = {note.id for note in standing}
    hits = [hit for hit in relevant_notes(notes, query, ADVICE_KINDS) if is_in_force(hit.note)]
    hits = leading([h for h in hits if h.note.id in in_scope or h.note.kind in _MATCHED_KINDS], floor, _NEAR_THE_BEST)
    # An instruction file has many general rules, each a little like any task.
    close = {hit.note.id for hit in leading(hits, floor + _FILED_MARGIN, _NEARER_THE_BEST)}
    return [hit for hit in hits if hit.note.id in close or not _is_only_filed(hit.note)]


def _tied_notes(notes: NoteRepository, paths: Collection[str]) -> list[Note]:
    """The newest first. A path may be a folder."""

    def is_tied(note: Note, path: str) -> bool:
        is_named = any(f"{file}/".startswith(f"{path}/") for file in note.files)
        return is_named or (note.scope is not None and covers(note.scope, path))

    in_force = filter(is_in_force, reversed(notes.select(_MATCHED_KINDS, OPEN) if paths else []))
    return [note for note in in_force if any(is_tied(note, path) for path in paths)][:_MOST_TIED]


def _unconditional(standing: Sequence[Note], paths: Collection[str]) -> list[Note]:
    """What people have told Recall comes whatever the task. So do a file's rules for a scope, if they are few."""
    sizes = Counter(note.scope for note in standing if _is_only_filed(note))
    few = {scope for scope, size in sizes.items() if size <= _FEW_RULES and (paths or scope is None)}
    return [note for note in standing if not _is_only_filed(note) or note.scope in few]


def _is_only_filed(note: Note) -> bool:
    return bool(note.line) and note.authority == "curated"


def _disputes(notes: NoteRepository) -> list[str]:
    """Those between two versions of one note, of which only the newer is listed."""
    waiting = notes.store.notes(notes.source, kinds=ADVICE_KINDS, statuses=["needs_review"], having="disputed_by")
    step = "Ask the user which holds (memory_history shows both), then call resolve_conflict."
    return [f'"{note.topic}" is disputed. {note.status_reason} The newer leads. {step}' for note in waiting]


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
