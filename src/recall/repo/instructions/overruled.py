"""Rules that a file still has though they were corrected, and the edit that would bring the file up to date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from recall.core.notes import BY_BRANCH, BY_FILE, BY_RIVAL, BY_UNDO, OPEN, Note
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


def split_overruled(notes: NoteRepository, rules: Sequence[Rule]) -> tuple[list[Rule], list[Overruled]]:
    """The rules that still hold, less any sentence that does not; and those that were overruled, wholly or in part."""
    every = notes.select(["convention"], statuses=None)
    retired = [(old, current_version(notes.store, old)) for old in every if old.status not in OPEN]
    by_people = [(old, head) for old, head in retired if _was_retired_by_a_person(old, head)]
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
        elif head := exact.get(own) or exact.get((own[0], None)):
            overruled.append(Overruled(rule, head.topic, _words(head)))
        elif found := next(restating(rule.scope).find(rule.text, rule.block.heading), None):
            rest = restating(rule.scope).without(rule.text, rule.block.heading)
            overruled.append(Overruled(rule, found.topic, f"{rest} {_words(heads[found.topic])}".strip()))
            holding += [replace(rule, block=replace(rule.block, text=rest))] if rest else []
        else:
            holding.append(rule)
    return holding, overruled


def patch_for(overruled: Sequence[Overruled], texts: Mapping[str, str]) -> str:
    """For `git apply`."""
    patches = []
    for file, text in texts.items():
        lines = text.split("\n")
        for each in reversed([each for each in overruled if each.rule.file == file]):
            block = each.rule.block
            first = lines[block.line - 1]
            if block.shape != "row" or not each.instead:
                marker = first[: max(first.find(block.text.split()[0], len(first) - len(first.lstrip("> \t"))), 0)]
                lines[block.line - 1 : block.last_line] = [marker + each.instead] if each.instead else []
        patches.append(unified_diff(file, text, "\n".join(lines)))
    return "".join(patches)


def _was_retired_by_a_person(old: Note, head: Note) -> bool:
    if old.held_by in (BY_UNDO, BY_RIVAL, BY_BRANCH):
        return False
    if head.status == "forgotten":
        return head.held_by not in (BY_FILE, BY_UNDO, BY_RIVAL, BY_BRANCH)
    # One that a file's edit replaced may come back with that file, as on another branch.
    return head.authority == "stated" and not (head.line and head.author == "")


def _words(head: Note) -> str:
    return " ".join(head.text.split()) if head.status in OPEN else ""
