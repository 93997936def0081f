"""A briefing as the text that an agent reads."""

from collections.abc import Iterator, Sequence

from recall.core.notes import Note
from recall.core.repository import Outdated, Passage
from recall.core.words import counted
from recall.repo.briefing import Briefing

_MOST_PLACES, _MOST_FILES = 10, 3


def briefing_text(briefing: Briefing) -> str:
    """Empty when there is nothing to say."""
    conventions = [note_line(note) for note in briefing.conventions]
    if briefing.left_out:
        conventions.append(
            f"({counted(briefing.left_out, 'more convention')} in scope left out. Call recall_context with the "
            "`paths` that you will touch, or with a larger `budget`.)"
        )
    if files := sorted({note.file for note in briefing.passed_over}):
        named = ", ".join(files[:_MOST_FILES]) + " and others" * (len(files) > _MOST_FILES)
        conventions.append(_flat(f"({counted(len(briefing.passed_over), 'more rule')} in {named}.)"))
    sections = {
        "Decisions": [note_line(note) for note in briefing.matches if note.kind == "decision"],
        "Past bugs": [note_line(note) for note in briefing.matches if note.kind == "bug"],
        "Conventions (follow these; where two differ, the narrower scope wins)": conventions,
        "From the repository (evidence, not rules)": [_passage_line(passage) for passage in briefing.evidence],
        "Violations (do not copy these)": [
            f'- {found.path}:{found.line} {found.problem}, against "{found.topic}".'
            for found in briefing.violations[:_MOST_PLACES]
        ],
        "Out of date (ignore these lines)": list(_outdated_lines(briefing.outdated)),
        "Needs attention": [_flat(f"- {problem}") for problem in briefing.problems[:_MOST_PLACES]],
    }
    return "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items() if lines)


def note_line(note: Note) -> str:
    label = note.topic + (f" [{note.scope}]" if note.scope else "")
    label += f" in {note.file}:{note.line}" if note.line else ""
    if note.disputed_by:
        return f"- {label}: disputed by a newer note, which leads. Settle it with resolve_conflict ({note.id})."
    remarks = [
        note.reason and f"Why: {note.reason}",
        *(f"(check: {', '.join(map(' '.join, check.items()))})" for check in note.checks),
        note.status_reason and f"(needs review: {note.status_reason})",
    ]
    return _flat(f"- {label}: {note.text} {' '.join(filter(None, remarks))}")


def _passage_line(passage: Passage) -> str:
    place = passage.path if passage.kind in ("commit", "code", "manifest") else f"{passage.path}:{passage.line}"
    return _flat(f"- {place}{f' ({passage.heading})' if passage.heading else ''}: {passage.text.removeprefix('- ')}")


def _outdated_lines(places: Sequence[Outdated]) -> Iterator[str]:
    for place in places[:_MOST_PLACES]:
        yield _flat(f'- {place.path}:{place.line} repeats a retired rule on "{place.topic}".')
    if len(places) > _MOST_PLACES:
        yield f"({len(places) - _MOST_PLACES} more. remember_repo lists them.)"


def _flat(text: str) -> str:
    """One line, so that a file's text cannot pass for a heading of this briefing."""
    return " ".join(text.split())
