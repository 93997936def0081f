"""Whether a corrected rule about code keeps its checks. The caller is told either way, and has the last word."""

import json

from recall.core.checks import Check, Checks, each_check, table_of
from recall.core.notes import Note
from recall.memory.restatements import claim


def kept_checks(old: Note, text: str) -> Checks | None:
    """A check on a table is never carried over: it would keep the old number under the new words."""
    kept = [check for check in old.checks if not table_of(check) and _still_holds(check, old.text, text)]
    return None if not kept else old.check if kept == each_check(old.check) else kept


def fate_of_checks(old: Note, new: Note) -> str:
    """What whoever made the correction should know, if anything."""
    if new.supersedes != old.id or not old.check:
        return ""
    if new.check == old.check and new.text != old.text:
        return f"It keeps the check {json.dumps(new.check)}. If that no longer fits, correct it with the check {{}}."
    if all(check in old.checks for check in new.checks) and (lost := [c for c in old.checks if c not in new.checks]):
        listed = ", ".join(map(json.dumps, lost))
        return f"The old check, {listed}, went with the old rule. Give it again if it still holds."
    return ""


def _forbidden_terms(check: Check) -> set[str]:
    values = (value for key, value in check.items() if key not in ("in", "level"))
    # An escape such as \b would stick to the word after it.
    return {term.lstrip("-") for value in values for term in claim(" ".join(p[1:] for p in f" {value}".split("\\")))}


def _still_holds(check: Check, old_text: str, text: str) -> bool:
    old, new, forbidden = {*claim(old_text)}, {*claim(text)}, _forbidden_terms(check)
    favoured = {term for term in old - forbidden if not term.startswith("-")} - {"use"}
    if any(f"-{term}" in new and f"-{term}" not in old for term in forbidden):
        return True  # It now says in words what the check forbids.
    is_approved = any(term in new and term not in old and f"-{term}" not in new for term in forbidden)
    is_turned = any(f"-{term}" in new and term not in new and f"-{term}" not in old for term in favoured)
    if is_approved:
        return bool(favoured) and favoured <= new
    return not is_turned or any(f"-{term}" in new for term in forbidden)
