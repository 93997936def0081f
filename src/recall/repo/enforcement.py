"""Tests new lines and commands against the notes' checks."""

import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, OPEN, Note
from recall.core.ports import RepositoryIndex
from recall.core.repository import Edit, Verdict, Violation
from recall.memory.repository import NoteRepository
from recall.repo.code.diffs import edit_between
from recall.repo.code.imports import find_imports, is_within
from recall.repo.code.languages import language_of
from recall.repo.code.scopes import is_label
from recall.repo.code.shell import simple_commands, starts_with, unquoted, written_files
from recall.repo.standing import binding_at, is_in_force

MAX_CHANGE_CHARACTERS = 20_000_000
PATTERN_SECONDS = 2.0
_CODE_CHECKS = ("forbid_import", "forbid_command", "forbid_pattern")
# The docs that state a rule have to quote what it forbids.
_PROSE = (".md", ".mdc", ".rst", ".txt")
_YAML_LINE = re.compile(r"""\s*(?:- +)?(?:(?:run|script|command|entry): +|[\w-]+:(?: .*|$))?(["']?)(.*?)\1\s*$""")


def binding_notes(notes: NoteRepository) -> list[Note]:
    """Those without a check count too, since one may be the exception to another. A disputed note binds nobody."""
    return [note for note in notes.select(ADVICE_KINDS, OPEN) if is_in_force(note) and not note.disputed_by]


def check_change(
    notes: Sequence[Note],
    edits: Sequence[Edit],
    command: str = "",
    folder: str = "",
    root: str = "",
    seconds: float = PATTERN_SECONDS,
) -> Verdict:
    """`folder` is where the command runs, from `root`. Each pattern gets `seconds`, so that none can hang it."""
    if sum(len(edit.text) for edit in edits) + len(command) > MAX_CHANGE_CHARACTERS:
        message = f"The change is longer than {MAX_CHANGE_CHARACTERS:,} characters."
        raise RecallError("bad_change", message, "Check it a few files at a time.")
    patterns = _Patterns(seconds)
    targets = ((posixpath.normpath(posixpath.join(folder, path)), text) for path, text in written_files(command))
    targets = ((path.removeprefix(f"{root}/") if root else path, text) for path, text in targets)
    written = (edit_between(path, "", text) for path, text in targets if not path.startswith(("/", "../", "~", "$")))
    violations = [
        Violation(note.topic, note.text, problem, edit.path, line)
        for edit in (*edits, *written)
        for note in binding_at(notes, edit.path)
        for line, problem in dict(_problems_in(edit, note, patterns)).items()
    ]
    for note in _binding_commands(notes, folder) if command else ():
        matched = (problem for _, problem in patterns.find(note, unquoted(command)))
        if problem := _forbidden_command(command, note) or next(matched, ""):
            violations.append(Violation(note.topic, note.text, problem))
    checks = sum(any(name in (note.check or ()) for name in _CODE_CHECKS) for note in notes)
    return Verdict(sorted(violations, key=lambda found: (found.path, found.line)), patterns.unfinished, checks)


def imports_against(notes: Sequence[Note], index: RepositoryIndex) -> list[Violation]:
    """Files in the repository that import what a note forbids. What code does never becomes the rule."""
    found = {
        (path, imported.line): Violation(note.topic, note.text, f"imports {forbidden}", path, imported.line)
        for note in notes
        if (forbidden := (note.check or {}).get("forbid_import"))
        for path, imported in index.imports_starting(re.split("[-_]", forbidden.removeprefix("node:"))[0])
        if is_within(imported.module, forbidden) and note in binding_at(notes, path)
    }
    return [found[place] for place in sorted(found)]


def _binding_commands(notes: Sequence[Note], folder: str) -> list[Note]:
    # A command has no file, so a rule for a kind of file, such as *.py or python, holds for it anywhere.
    for_a_kind = [n for n in notes if n.scope and "/" not in n.scope.removeprefix("**/") and not is_label(n.scope)]
    commanding = (note for note in for_a_kind if "forbid_command" in (note.check or ()))
    return list({note.id: note for note in (*binding_at(notes, folder), *commanding)}.values())


def _problems_in(edit: Edit, note: Note, patterns: "_Patterns") -> Iterator[tuple[int, str]]:
    check, language, offset = note.check or {}, language_of(edit.path, edit.text), edit.first_line - 1
    found: list[tuple[int, str]] = []
    if forbidden := check.get("forbid_import"):
        imports = find_imports(edit.text, language, is_whole=offset == 0)
        found = [(each.line, f"imports {forbidden}") for each in imports if is_within(each.module, forbidden)]
    elif "forbid_command" in check and language in ("shell", "yaml"):
        lines = (_YAML_LINE.sub(r"\2", line, 1) if language == "yaml" else line for line in edit.text.split("\n"))
        found = [(n, problem) for n, line in enumerate(lines, 1) if (problem := _forbidden_command(line, note))]
    elif "forbid_pattern" in check and (note.scope or not edit.path.lower().endswith(_PROSE)):
        found = list(patterns.find(note, edit.text, {line - offset for line in edit.added}))
    return ((line + offset, problem) for line, problem in found if line + offset in edit.added)


def _forbidden_command(script: str, note: Note) -> str:
    prefix = (note.check or {}).get("forbid_command", "")
    is_run = prefix and any(starts_with(words, prefix.split()) for words in simple_commands(script))
    return f"runs `{prefix}`" if is_run else ""


class _Patterns:
    """Runs users' regular expressions, each within its share of time."""

    def __init__(self, seconds: float) -> None:
        self._left: dict[str, float] = defaultdict(lambda: seconds)

    @property
    def unfinished(self) -> list[str]:
        stopped = (topic for topic, left in self._left.items() if left <= 0)
        return [f'The pattern of "{topic}" took too long and was stopped. Simplify it.' for topic in stopped]

    def find(self, note: Note, text: str, only: Collection[int] | None = None) -> Iterator[tuple[int, str]]:
        if not (pattern := (note.check or {}).get("forbid_pattern")):
            return
        import regex  # The standard library's engine cannot be stopped.

        if self._left[note.topic] <= 0:
            return
        compiled, lines, start = regex.compile(pattern, regex.MULTILINE), text.split("\n"), time.perf_counter()
        # A pattern is tried on each line alone, unless it speaks of line ends.
        stretches = [(1, text)] if "\\n" in pattern or "\n" in pattern else enumerate(lines, 1)
        numbers = []
        try:
            for first, stretch in stretches:
                left = max(self._left[note.topic] - (time.perf_counter() - start), 1e-6)
                for match in compiled.finditer(stretch, timeout=left):
                    covered = range(*(first + stretch.count("\n", 0, end) + n for n, end in enumerate(match.span())))
                    numbers += [number for number in covered if only is None or number in only][:1]
        except TimeoutError:
            self._left[note.topic] = 0
        self._left[note.topic] -= time.perf_counter() - start
        yield from ((number, f"matches the forbidden pattern `{pattern}`") for number in numbers)
