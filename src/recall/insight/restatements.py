"""The numbers that a change moves, in words and as Markdown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from recall.core.changes import Affected
from recall.core.queries import Result
from recall.core.words import clipped, counted
from recall.insight.cells import exact_text

FATES: Mapping[str, str] = {
    "restated": "restated at once",
    "prose": "now only prose, and cannot be run",
    "needs_review": "to review, and out of use until confirmed",
    "dropped": "dropped from the cache",
    "active": "back in use",
    "past": "rested on it",
}
_MOST_ROWS, _LONGEST_CELL = 3, 200
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!#@$]")


def differences(before: Result | None, after: Result | None) -> tuple[Result | None, Result | None]:
    """The rows before and after, without those that stay the same, unless all do."""
    if not (before and after):
        return before, after
    old, new = ([tuple(map(rounded_text, row)) for row in each.rows] for each in (before, after))
    same = set(old) & set(new) if old != new else set()
    gone, come = (
        [row for row, cells in zip(r.rows, own, strict=True) if cells not in same]
        for r, own in ((before, old), (after, new))
    )
    return replace(before, rows=gone), replace(after, rows=come)


def have_same_rows(before: Result, after: Result) -> bool:
    old, new = ([tuple(map(rounded_text, row)) for row in each.rows] for each in (before, after))
    return old == new


def rows_in_brief(result: Result | None) -> str:
    if result is None:
        return "unknown"
    rows = [", ".join(map(rounded_text, row)) for row in result.rows[:_MOST_ROWS]]
    more = [f"and {counted(len(result.rows) - _MOST_ROWS, 'more row')}"] if result.rows[_MOST_ROWS:] else []
    return clipped("; ".join([*rows, *more]), _LONGEST_CELL) or "no rows"


def rounded_text(value: object) -> str:
    """A sum of floats ends in noise."""
    return exact_text(float(f"{value:.12g}") if isinstance(value, float) else value)


def as_markdown(summary: str, affected: Sequence[Affected], warnings: Sequence[str]) -> str:
    lines = ["## What this change does to the numbers", "", summary, ""]
    if affected:
        lines += ["| What | Kind | Before | After | What happens |", "| --- | --- | --- | --- | --- |"]
    for item in affected:
        numbers = (rows_in_brief(each) if each else "" for each in differences(item.before, item.after))
        cells = [item.topic, item.kind, *numbers, f"{FATES.get(item.status, item.status).capitalize()}. {item.reason}"]
        lines.append(f"| {' | '.join(map(_as_text, cells))} |")
    lines += [] if affected else ["No metric, stored query or past answer is affected."]
    for item in (item for item in affected if item.kind == "query" and item.new_sql):
        lines += [
            "",
            f"Proposed for {_as_text(item.topic)}",
            "",
            *(f"    {line}" for line in item.new_sql.splitlines()),
        ]
    lines += ["", "### Warnings", "", *(f"- {_as_text(text)}" for text in warnings)] if warnings else []
    return "\n".join(lines)


def _as_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
