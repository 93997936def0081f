"""Rules that a file still has though they were corrected, and the edit that would bring the file up to date."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from recall.core.notes import BY_BRANCH, BY_RIVAL, BY_UNDO, OPEN, Note, topic_key
from recall.importers.patches import unified_diff
from recall.memory.repository import NoteRepository
from recall.memory.restatements import Restatements
from recall.memory.search import current_version
from recall.repo.instructions.rules import Rule, identity


@dataclass(frozen=True)
class Overruled:
    rule: Rule
    topic: str
    instead: str
    """What its block should say now. Empty if it should go."""


def split_overruled(
    notes: NoteRepository, rules: Sequence[Rule], paths: Collection[str]
) -> tuple[list[Rule], list[Overruled]]:
    """The rules that still hold, less any sentence that does not; and those that were overruled, wholly or in part."""
    every = notes.select(["convention"], statuses=None)
    by_id = {note.id: note for note in every}
    retired = [(old, current_version(notes.store, old)) for old in every if old.status not in OPEN]
    by_people = [(old, head) for old, head in retired if _was_retired_by_a_person(old, head, by_id)]
    # One whose file has gone may turn up under any scope, if its folder was renamed.
    moved = {topic_key(old.text): head for old, head in by_people if old.line and old.file not in paths}
    exact = {identity(old): head for old, head in by_people}
    # CLAUDE.md is often a copy of AGENTS.md, and only one of the two is edited.
    edited = {identity(old): head for old, head in retired if head.line and head.status == "active"}
    latest = max((old.changed_at for old, _ in by_people), default=None)
    in_use = (note for note in every if note.status == "active")
    vouched = {identity(n) for n in in_use if n.authority == "stated" or (latest and n.changed_at >= latest)}
    heads = {head.topic: head for _, head in by_people}
    restating = cache(lambda scope: Restatements(notes, {old.id for old, _ in by_people if scope in (None, old.scope)}))

    holding, overruled = [], []
    for rule in rules:
        head = edited.get(own := identity(rule))
        if head and head.file != rule.file and identity(head) != own:
            overruled.append(Overruled(rule, head.topic, _words(head)))
        elif own in vouched:
            holding.append(rule)
        elif head := exact.get(own) or exact.get((own[0], None)) or moved.get(own[0]):
            overruled.append(Overruled(rule, head.topic, _words(head)))
        elif found := next(restating(rule.scope).find(rule.text, rule.block.heading), None):
            rest = restating(rule.scope).without(rule.text, rule.block.heading)
            overruled.append(Overruled(rule, found.topic, f"{rest} {_words(heads[found.topic])}".strip()))
            holding += [replace(rule, block=replace(rule.block, text=rest))] if rest else []
        else:
            holding.append(rule)
    return holding, overruled


def patch_for(overruled: Sequence[Overruled], root: Path) -> str:
    """For `git apply`, which wants each file's own line endings, and cannot patch one that is not UTF-8."""
    patches = []
    for file in dict.fromkeys(each.rule.file for each in overruled):
        with suppress(OSError, UnicodeError, IndexError):
            lines = (text := (root / file).read_bytes().decode()).split("\n")
            for each in reversed([each for each in overruled if each.rule.file == file]):
                block = each.rule.block
                lines[block.line - 1 : block.last_line] = [_reworded(lines[block.line - 1], each)] * bool(each.instead)
            patches.append(unified_diff(file, text, "\n".join(lines)))
    return "".join(patches)


def _reworded(line: str, overruled: Overruled) -> str:
    block, ending = overruled.rule.block, "\r" * line.endswith("\r")
    if block.shape == "row":
        return f"| {overruled.instead} |{ending}"
    marker = line[: max(line.find(block.text.split()[0], len(line) - len(line.lstrip("> \t"))), 0)]
    return f"{marker}{overruled.instead}{ending}"


def _was_retired_by_a_person(old: Note, head: Note, by_id: Mapping[str, Note]) -> bool:
    """One that only its file has changed may come back with that file, as on another branch."""
    if old.held_by in (BY_UNDO, BY_RIVAL, BY_BRANCH):
        return False
    successor = by_id.get(old.superseded_by or "")
    is_corrected = successor is not None and successor.authority == "stated" and identity(successor) != identity(old)
    return is_corrected or (head.status, head.held_by) == ("forgotten", "")


def _words(head: Note) -> str:
    return " ".join(head.text.split()) if head.status in OPEN else ""
