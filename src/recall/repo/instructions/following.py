"""Brings the conventions in step with the instruction files. A person's word outranks a file's."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from recall.core.errors import RecallError
from recall.core.notes import BY_FILE, BY_RIVAL, OPEN, Note, topic_key
from recall.core.payloads import CodePayload
from recall.core.repository import Outdated
from recall.core.words import words
from recall.importers.text import read_text
from recall.memory import lifecycle
from recall.memory.drafting import MAX_TEXT_LENGTH
from recall.memory.repository import NoteRepository
from recall.memory.restatements import without_purged
from recall.memory.rewording import kept_checks
from recall.memory.search import current_version
from recall.repo.indexing.reading import without_secrets
from recall.repo.instructions.overruled import patch_for, split_overruled
from recall.repo.instructions.rules import Rule, identity, read_rules

MAX_RULES = 5000
_LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class Followed:
    """Counts of conventions."""

    added: int = 0
    corrected: int = 0
    unchanged: int = 0
    removed: int = 0
    in_review: int = 0
    overruled: list[Outdated] = field(default_factory=list)
    patch: str = ""
    """The diff that would bring the files in line with the corrections."""
    warnings: list[str] = field(default_factory=list)

    @property
    def counts(self) -> dict[str, int]:
        return {name: count for name, count in vars(self).items() if isinstance(count, int) and count}


@dataclass(frozen=True)
class _Known:
    filed: Note
    """As its file last had it."""
    head: Note

    @property
    def follows_its_file(self) -> bool:
        return identity(self.filed) == identity(self.head)


def follow_instructions(notes: NoteRepository, root: Path, paths: Sequence[str]) -> Followed:
    """`paths` has every instruction file. The conventions of one that cannot be read stay as they are."""
    texts, unread = {}, {}
    for path in paths:
        try:
            texts[path] = read_text(root / path)
        except RecallError as error:
            unread[path] = error.message
    barred = notes.store.barred()
    read = [_cleaned(rule, barred) for path, text in texts.items() for rule in read_rules(path, text)]
    warnings = list(unread.values())
    warnings += [f"Only the first {MAX_RULES:,} of {len(read):,} rules were kept."] * (len(read) > MAX_RULES)
    with notes.store.transaction():
        read = [rule for rule in read[:MAX_RULES] if rule.text]
        outcomes = _follow(notes, read, paths, unread)
        _, overruled = split_overruled(notes, read, paths)
    places = [Outdated(each.rule.file, each.rule.block.line, each.topic) for each in overruled]
    return Followed(**outcomes, overruled=places, patch=patch_for(overruled, root), warnings=warnings)


def _follow(
    notes: NoteRepository, read: Sequence[Rule], paths: Collection[str], unread: Collection[str]
) -> dict[str, Any]:
    holding, overruled = split_overruled(notes, read, paths)
    rules = {identity(rule): rule for rule in reversed(holding)}
    in_use = (note for note in notes.select(["convention"], OPEN) if identity(note) in rules)
    kept = {note.id: rules[identity(note)] for note in in_use if _is_as_filed(note, rules[identity(note)])}
    unchanged = set(kept.values())
    new = [rule for rule in holding if rule is rules[identity(rule)] and rule not in unchanged]

    known = {each.head.id: each for each in _known(notes) if each.filed.file not in unread}
    filed = {(rule.file, identity(rule)) for rule in (*holding, *(each.rule for each in overruled))}
    # One that another file has a copy of may have been edited in its own.
    left = [k for k in known.values() if (k.filed.file, identity(k.filed)) not in filed]
    left += [k for k in known.values() if k.follows_its_file and k.head.id not in kept and k not in left]
    edits = dict(_pairs(new, left, paths))
    for each in (each for each in known.values() if each.head.id in kept and each not in edits.values()):
        place = kept[each.head.id]
        if (moved := replace(each.head, file=place.file, line=place.block.line)) != each.head:
            notes.store.put(moved)
    outcomes = Counter(_store(notes, rule, edits.get(rule), kept) for rule in new)
    for each in left:
        if each.follows_its_file and each.head.id not in kept and each not in edits.values():
            lifecycle.forget(notes, each.head, "It is no longer in its file.", by=BY_FILE, spare=kept)
            outcomes["removed"] += 1
    return {**outcomes, "unchanged": len(kept)}


def _cleaned(rule: Rule, barred: Collection[str]) -> Rule:
    block, text = rule.block, without_purged(barred, without_secrets(rule.text[:MAX_TEXT_LENGTH]))
    heading, lead = map(without_secrets, (block.heading, block.lead))
    return replace(rule, block=replace(block, text=text, heading=heading, lead=lead))


def _is_as_filed(note: Note, rule: Rule) -> bool:
    """A line that moves from "Do" to "Don't" has changed."""
    return (
        note.authority == "stated"
        or " #" not in note.topic
        or note.held_by == BY_RIVAL
        or note.topic.startswith(f"{rule.label} #")
    )


def _known(notes: NoteRepository) -> Iterator[_Known]:
    """Oldest first."""
    for note in notes.select(["convention"], statuses=None):
        if note.line and (head := current_version(notes.store, note)).status in OPEN:
            yield _Known(note, head)


def _pairs(new: Sequence[Rule], gone: Sequence[_Known], paths: Collection[str]) -> Iterator[tuple[Rule, _Known]]:
    """Each new rule that is an edit of one that has gone, with that one. Its file may have been moved."""

    def likeness(rule: Rule, old: Note) -> float:
        is_in_its_place = rule.block.line == old.line and old.topic.startswith(rule.label)
        return SequenceMatcher(None, words(old.text), words(rule.text)).ratio() + 0.3 * is_in_its_place

    scored = [
        (likeness(r, k.filed), i, j)
        for i, r in enumerate(new)
        for j, k in enumerate(gone)
        if k.filed.file == r.file or k.filed.file not in paths
    ]
    taken_new, taken_old = set(), set()
    for score, i, j in sorted(scored, reverse=True):
        if score >= _LEAST_LIKENESS and i not in taken_new and j not in taken_old:
            taken_new.add(i)
            taken_old.add(j)
            yield new[i], gone[j]


def _store(notes: NoteRepository, rule: Rule, old: _Known | None, spare: Collection[str]) -> str:
    note = Note(
        kind="convention", topic="", text=rule.text, scope=rule.scope, authority="curated", file=rule.file,
        line=rule.block.line,
    )  # fmt: skip
    if old is None:
        named = _named(notes, note, rule.label)
        # One that comes back, as with its branch, has the check that was confirmed for it.
        left = [old for old in notes.versions(named)[-1:] if (old.held_by, old.text) == (BY_FILE, note.text)]
        notes.store.put(replace(left[0].moved_to("active"), line=note.line)) if left else lifecycle.add(notes, named)
        return "added"
    head = old.head
    if not old.follows_its_file:
        reason = f"{rule.file} differs from what a person has said on this topic."
        lifecycle.add(notes, replace(note, topic=head.topic).moved_to("needs_review", reason, by=BY_RIVAL))
        return "in_review"
    note = replace(note, check=kept_checks(head, rule.text), payload=CodePayload(head.since))
    note = replace(note, topic=head.topic) if _is_as_filed(head, rule) else _named(notes, note, rule.label)
    lifecycle.supersede(notes, head, note, spare=spare)
    return "corrected"


def _named(notes: NoteRepository, note: Note, label: str) -> Note:
    """By a hash, which is the same in every clone, and does not repeat the rule's words once they are retired."""
    digest = hashlib.sha256(topic_key(note.text).encode()).hexdigest()
    named = (replace(note, topic=f"{label} #{digest[:length]}") for length in range(4, len(digest)))
    return next(each for each in named if all(other.status not in OPEN for other in notes.versions(each)))
