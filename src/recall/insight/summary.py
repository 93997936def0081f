"""An answer in words, built from the rows alone."""

import re
from collections.abc import Sequence

from recall.core.findings import Finding
from recall.core.words import counted
from recall.insight.cells import capitalized, is_number, spoken_name, spoken_text
from recall.insight.subject import Subject

_MOST_LISTED, _MOST_TIED = 5, 3
_HOW_MANY = re.compile(
    r"how many ((?:(?!\b(?:do|does|did|have|has|that|which|who)\b)[^,?(])+?) (are|were) ([^,?(]+?)[?.\s]*", re.I
)


def summarize(subject: Subject) -> str:
    result, rows = subject.result, subject.result.rows
    if not rows:
        return "No rows match."
    if result.truncated:
        return f"More than {counted(len(rows), 'row')} match; only the first {len(rows):,} are shown."
    if len(rows) == 1:
        return _single_value(subject) if len(result.columns) == 1 else capitalized(f"{_row(subject)}.")
    count = counted(len(rows), "row")
    if len(result.columns) == 1:
        listed = ", ".join(subject.said(0, row[0]) for row in rows[:_MOST_LISTED])
        return f"{count}: {listed}{f' and {len(rows) - _MOST_LISTED:,} more' if len(rows) > _MOST_LISTED else ''}."
    if subject.is_cohort_table:
        return f"{count}, by {' and '.join(map(subject.name, subject.crossed))}."
    return f"{count}. {_extremes(subject) or f'The first has {_row(subject)}'}."


def _single_value(subject: Subject) -> str:
    cell, column = subject.result.rows[0][0], subject.result.columns[0]
    value = subject.said(0, cell)
    if type(cell) is int and cell != 1 and (asked := _HOW_MANY.fullmatch(subject.question)):
        things, verb, rest = asked.groups()
        if rest.split()[0].lower() == "there":
            return f"There {verb} {value} {things}{rest[len('there') :]}."
        return f"{value} {things} {verb} {rest}."
    name = spoken_name(column)
    return f"{capitalized(name)}: {value}." if name else f"The answer is {value}."


def _row(subject: Subject) -> str:
    cells = enumerate(subject.result.rows[0][: _MOST_LISTED + 1])
    return ", ".join(f"{subject.name(column)} {subject.said(column, cell)}" for column, cell in cells)


def _extremes(subject: Subject) -> str:
    """The highest and the lowest, when the rows are a few labels with one or more measures."""
    result, shape, measure = subject.result, subject.shape, subject.measure
    labels = subject.crossed if len(subject.crossed) > 1 else shape.of("category") or shape.of("time", "identifier")
    if measure is None or not 1 <= len(labels) <= 2:
        return ""
    measured = [row for row in result.rows if is_number(row[measure])]

    def at(value: object) -> str:
        holders = [row for row in measured if row[measure] == value]
        names = [" ".join(subject.said(index, row[index]) for index in labels) for row in holders[:_MOST_TIED]]
        names += [counted(len(holders) - _MOST_TIED, "other")] * (len(holders) > _MOST_TIED)
        return f"{', '.join(names[:-1])}{' and ' * (len(names) > 1)}{names[-1]} ({subject.said(measure, value)})"

    highest, lowest = max(row[measure] for row in measured), min(row[measure] for row in measured)
    name = capitalized(spoken_name(result.columns[measure]) or "the value")
    if highest == lowest:
        return f"{name} is the same for {at(highest)}"
    return f"{name} is highest for {at(highest)} and, of these, lowest for {at(lowest)}"


def summarize_simply(findings: Sequence[Finding]) -> str:
    """The gist, with few numbers. Empty if the findings have none."""
    for finding in sorted(findings, key=lambda each: each.kind == "summary"):
        name, values = spoken_name(finding.column) or "the number", finding.values
        if finding.kind == "trend" and "peak" in values:
            way = "went up" if values["change"] > 0 else "went down" if values["change"] < 0 else "ended where it began"
            return (
                f"{capitalized(name)} {way}. It started at about {_roughly(values['first'])} and ended at about "
                f"{_roughly(values['last'])}. The high point was {values['peak_period']}."
            )
        if finding.kind == "contributors":
            top = values["top"][0]
            return f"{spoken_text(top['label'], 'id')} is the biggest, with about {top['percent']:.0f}% of the {name}."
        if finding.kind == "outliers":
            return f"{values['count']:,} of the {values['of']:,} values are far from all the others."
        if finding.kind == "summary" and "median" in values:
            return f"A typical {name} is about {_roughly(values['median'])}."
    return ""


def _roughly(number: float) -> str:
    return spoken_text(float(f"{float(number):.3g}"))
