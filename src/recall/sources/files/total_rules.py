"""Which of the rows that may be totals are, by their arithmetic."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add, sub

from recall.sources.files.total_labels import is_total_label

_MOST_GROUPS = 200
_ROUNDING, _NEARLY_ALL = 0.002, 0.9
LEAST_TELLING = 10
"""A smaller number is often the sum of its neighbours by chance."""


@dataclass(frozen=True)
class Candidate:
    """A row that may be a total. Each list has an entry for every column of figures."""

    row: int
    place: int
    """Among the rows that are searched, in the order of the search."""
    label: str
    has_gap: bool
    values: list[float]
    repeats: list[bool]
    """Whether the row before has the same value, as it does in the column that a subtotal groups by."""
    sums_before: list[float]


@dataclass
class Verdicts:
    totals: list[Candidate] = field(default_factory=list)
    doubted: list[Candidate] = field(default_factory=list)
    terms: int = 0
    """How many numbers the totals add up."""


def judge(candidates: Sequence[Candidate], end: int, *, is_labelled: bool) -> Verdicts:
    """A row is a total if it adds up the rows since the start, or since an earlier total. `end` is the last row.

    Without `is_labelled`, nothing but a gap marks the candidates, and so all of them must add up.
    """
    found = Verdicts()
    left_out = [0.0] * len(candidates[0].values) if candidates else []
    starts = [(0, left_out)]  # Where a group may begin: the count of the rows of data before it, and their sums.
    for row in candidates:
        rows, data = row.place - len(found.totals), list(map(sub, row.sums_before, left_out))
        recent = [starts[0], *starts[-_MOST_GROUPS:]]
        groups = [(rows - first, list(map(sub, data, before))) for first, before in recent if rows > first]
        terms = max((_terms(row, *group, is_labelled=is_labelled) for group in groups), default=0)
        if terms or (row.row == end and _is_summary(row, data)):
            found.totals.append(row)
            found.terms += terms * (terms > 1)
            left_out = list(map(add, left_out, row.values))
            starts.append((rows, data))
        elif not is_labelled:
            return Verdicts()
        elif is_total_label(row.label) or (row.has_gap and row.row == end):
            found.doubted.append(row)
            starts.append((rows + 1, list(map(add, data, row.values))))
    # Of many rows of a brand called Total, some add up by chance. A grand total on top is one doubted row.
    unequal, equal = (Counter(each.label for each in rows) for rows in (found.doubted, found.totals))
    if names := {label for label in equal if unequal[label] > max(equal[label] / 2, 1)}:
        return judge([each for each in candidates if each.label not in names or each.row == end], end, is_labelled=True)
    return found


def _terms(row: Candidate, size: int, sums: Sequence[float], *, is_labelled: bool) -> int:
    """How many numbers it adds up, if it is the total of this group of `size` rows."""
    is_bare = is_total_label(row.label)
    fits = are_sums(row.values, sums, _ROUNDING * is_bare)
    # A title such as Total Recall may well have the same figure as the one row before it.
    if size == 1 and not (is_bare or row.has_gap):
        return 0
    largest = max((abs(value) for value, fit in zip(row.values, fits, strict=True) if fit), default=0)
    may_have_averages = is_labelled and ((is_bare and row.has_gap) or (size > 1 and largest >= LEAST_TELLING))
    cells = zip(fits, row.repeats, row.values, strict=True)
    return size * sum(fits) * (may_have_averages or all(fit or repeats or not value for fit, repeats, value in cells))


def _is_summary(row: Candidate, sums: Sequence[float]) -> bool:
    """Called a total and not filled in as the others are, it may also count rows that the file lacks."""
    is_large = any(value >= _NEARLY_ALL * whole > 0 for value, whole in zip(row.values, sums, strict=True))
    return is_total_label(row.label) and row.has_gap and is_large


def are_sums(values: Sequence[float], sums: Sequence[float], rounding: float = 0) -> list[bool]:
    return [
        bool(value) and math.isfinite(value) and math.isclose(value, whole, rel_tol=rounding or 1e-12, abs_tol=1e-6)
        for value, whole in zip(values, sums, strict=True)
    ]
