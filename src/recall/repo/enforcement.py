"""Tests new lines, commands and commit messages against the notes' checks."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from recall.core.checks import Check, only_warns, table_of
from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, OPEN, Note
from recall.core.ports import RepositoryIndex
from recall.core.repository import Edit, Verdict, Violation
from recall.importers.text import read_text
from recall.memory.repository import NoteRepository
from recall.repo.code.diffs import edit_between
from recall.repo.code.effects import changed_files, cmdlet_writes, commands_in, commit_messages, joined
from recall.repo.code.imports import find_imports, is_within
from recall.repo.code.languages import language_of
from recall.repo.code.packages import installed_packages, listed_packages
from recall.repo.code.patterns import Patterns, code_only
from recall.repo.code.scopes import covers, is_label
from recall.repo.code.scripts import script_lines
from recall.repo.code.shell import simple_commands, starts_with, unquoted, written_files
from recall.repo.standing import binding_at, is_in_force

MAX_CHANGE_CHARACTERS = 20_000_000
PATTERN_SECONDS = 2.0
# The docs that state a rule have to quote what it forbids.
_PROSE = (".md", ".mdc", ".rst", ".txt")

_Found = tuple[Violation, Check]


@dataclass(frozen=True)
class Proposed:
    """What an agent is about to do, or has done."""

    edits: Sequence[Edit] = ()
    command: str = ""
    folder: str = ""
    """Where the command runs, from the project's root."""
    commits: Sequence[tuple[str, str]] = ()
    """The name and message of each."""


def binding_notes(notes: NoteRepository) -> list[Note]:
    """Those without a check count too, since one may be the exception to another. A disputed note binds nobody."""
    return [note for note in notes.select(ADVICE_KINDS, OPEN) if is_in_force(note) and not note.disputed_by]


def check_change(notes: Sequence[Note], change: Proposed, root: str = "", seconds: float = PATTERN_SECONDS) -> Verdict:
    """Each pattern gets `seconds`, so that none can hang it."""
    if sum(len(edit.text) for edit in change.edits) + len(change.command) > MAX_CHANGE_CHARACTERS:
        message = f"The change is longer than {MAX_CHANGE_CHARACTERS:,} characters."
        raise RecallError("bad_change", message, "Check it a few files at a time.")
    checked = {note.key for note in notes if note.check}
    notes, patterns = [note for note in notes if note.key in checked], Patterns(seconds)
    binding = cache(lambda path: binding_at(notes, path))
    found = [each for edit in edits_of(change, root) for each in _in_edit(edit, binding, patterns)]
    found += _in_command(change, notes, binding, patterns) if change.command else ()
    for name, message in (*change.commits, *(("", message) for message in commit_messages(change.command))):
        found += _in_commit(name, message, notes, patterns)

    def listed(*, warning: bool) -> list[Violation]:
        own = {violation for violation, check in found if only_warns(check) == warning}
        return sorted(own, key=lambda each: (each.path, each.line, each.topic, each.problem))

    checks = sum(not table_of(check) for note in notes for check in note.checks)
    return Verdict(listed(warning=False), patterns.unfinished, checks, listed(warning=True))


def edits_of(change: Proposed, root: str) -> list[Edit]:
    """With those that its command makes inside the project."""
    texts = dict((*written_files(change.command), *cmdlet_writes(change.command)))
    commands = commands_in(change.command, change.folder)
    named = ((joined(folder, name), texts.get(name, "")) for folder, words in commands for name in changed_files(words))
    inside = ((path.removeprefix(f"{root}/") if root else path, text) for path, text in named)
    own = ((path, text) for path, text in inside if not path.startswith(("/", "../", "~", "$")))
    return [*change.edits, *(edit_between(path, text_of(Path(root, path)) if text else "", text) for path, text in own)]


def text_of(file: Path) -> str:
    """Empty if it is not there, or is not text."""
    with suppress(RecallError, OSError, ValueError):
        return read_text(file) if file.is_file() else ""
    return ""


def imports_against(notes: Sequence[Note], index: RepositoryIndex) -> list[Violation]:
    """Files in the repository that import what a note forbids. What code does never becomes the rule."""
    found = {
        (path, imported.line): Violation(note.topic, note.text, f"imports {forbidden}", path, imported.line)
        for note, check in _checks(notes, "forbid_import")
        if (forbidden := check["forbid_import"])
        for path, imported in index.imports_starting(re.split("[-_]", forbidden.removeprefix("node:"))[0])
        if is_within(imported.module, forbidden, language_of(path)) and note in binding_at(notes, path)
    }
    return [found[place] for place in sorted(found)]


def _checks(notes: Iterable[Note], kind: str) -> Iterator[tuple[Note, Check]]:
    return ((note, check) for note in notes for check in note.checks if kind in check)


def _in_edit(edit: Edit, binding: Callable[[str], list[Note]], patterns: Patterns) -> Iterator[_Found]:
    notes, offset = binding(edit.path), edit.first_line - 1
    for note, check in _checks(notes, "forbid_edit"):
        if covers(check["forbid_edit"], edit.path):
            yield Violation(note.topic, note.text, "may not be edited", edit.path), check
    lines = (
        (note, check, line, problem)
        for note in notes
        for check in note.checks
        for line, problem in _problems_in(edit, note, check, patterns)
    )
    packages = (
        (note, check, listed.line, f"adds {check['forbid_import']}")
        for listed, suffixes in listed_packages(edit.path, edit.text)
        for note, check in _forbidding(listed.module, posixpath.dirname(edit.path), suffixes, binding)
    )
    for note, check, line, problem in (*lines, *packages):
        if line + offset in edit.added:
            yield Violation(note.topic, note.text, problem, edit.path, line + offset), check


def _problems_in(edit: Edit, note: Note, check: Check, patterns: Patterns) -> Iterator[tuple[int, str]]:
    language, offset = language_of(edit.path, edit.text), edit.first_line - 1
    if forbidden := check.get("forbid_import"):
        imports = find_imports(edit.text, language, is_whole=offset == 0)
        yield from ((i.line, f"imports {forbidden}") for i in imports if is_within(i.module, forbidden, language))
    elif "forbid_command" in check:
        lines = script_lines(edit.path, edit.text)
        yield from ((number, problem) for number, line in lines if (problem := _forbidden_command(line, check)))
    elif (pattern := check.get("forbid_pattern")) and check.get("in") != "commit":
        if edit.path.lower().endswith(_PROSE) and ("in" in check or not note.scope):
            return
        added = {line - offset for line in edit.added}
        numbers = patterns.lines(note.topic, pattern, edit.text, added)
        if numbers and "in" in check:  # Only now, since a lexer is slow to load.
            numbers = patterns.lines(note.topic, pattern, code_only(edit.path, edit.text), added)
        yield from ((number, _matches(check)) for number in numbers)


def _in_command(
    change: Proposed, notes: Sequence[Note], binding: Callable[[str], list[Note]], patterns: Patterns
) -> Iterator[_Found]:
    # A command has no file, so a rule for a kind of file, such as *.py or python, holds for it anywhere.
    for_a_kind = [n for n in notes if n.scope and "/" not in n.scope.removeprefix("**/") and not is_label(n.scope)]
    for folder, words in commands_in(change.command, change.folder):
        for note, check in _checks((*binding(folder), *for_a_kind), "forbid_command"):
            if starts_with(words, check["forbid_command"].split()):
                yield Violation(note.topic, note.text, f"runs `{check['forbid_command']}`"), check
        for package, suffixes in installed_packages(words):
            for note, check in _forbidding(package, folder, suffixes, binding):
                yield Violation(note.topic, note.text, f"adds {check['forbid_import']}"), check
    for note, check in _checks(binding(change.folder), "forbid_pattern"):
        if "in" not in check and patterns.lines(note.topic, check["forbid_pattern"], unquoted(change.command)):
            yield Violation(note.topic, note.text, _matches(check)), check


def _in_commit(name: str, message: str, notes: Sequence[Note], patterns: Patterns) -> Iterator[_Found]:
    for note, check in _checks(notes, "forbid_pattern"):
        if message and check.get("in") == "commit" and patterns.lines(note.topic, check["forbid_pattern"], message):
            yield Violation(note.topic, note.text, f"has a message that {_matches(check)}", name), check


def _forbidding(
    package: str, folder: str, suffixes: Iterable[str], binding: Callable[[str], list[Note]]
) -> Iterator[tuple[Note, Check]]:
    """Adding a package counts as importing it, in a file of that folder."""
    for path in (joined(folder, f"_.{suffix}") for suffix in suffixes):
        checks = _checks(binding(path), "forbid_import")
        yield from (pair for pair in checks if is_within(package, pair[1]["forbid_import"], language_of(path)))


def _forbidden_command(script: str, check: Check) -> str:
    is_run = any(starts_with(words, check["forbid_command"].split()) for words in simple_commands(script))
    return f"runs `{check['forbid_command']}`" if is_run else ""


def _matches(check: Check) -> str:
    return f"matches the forbidden pattern `{check['forbid_pattern']}`"
