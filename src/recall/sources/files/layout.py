"""Finds the table in a grid of cells: below any titles, and above any totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from recall.core.words import counted, fold

Cells = Sequence[str]

_DATA = re.compile(r"[-+($€£]* ?\d[\d.,:/ T-]*[%)€]?")
_YEAR = re.compile(r"(?:19|20)\d\d(?:-\d\d)?")
_REMARK = re.compile(r"[*©#]|(?:source|notes?|generated|exported|printed|quelle)\b[: ]|\(?\d+ rows?\b", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum|summe|gesamt(?:summe)?|totaal|totale", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    start: int
    """The place of the first row of data."""
    headers: list[str]
    notices: list[str]


def filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def extent(row: Cells) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def find_layout(rows: Sequence[Cells], header_row: int) -> Layout:
    """`rows` are the first ones, and at least one has something in it."""
    usual = Counter(filled(row) for row in rows if filled(row) > 1).most_common(1)
    lone = sum(filled(row) == 1 for row in rows)
    # A title fills few cells. A header fills about as many as the rows below it.
    least = max(2, usual[0][0] * 0.6) if usual and (usual[0][1] > 1 or lone < 5 or filled(rows[0]) > 1) else 1
    places = [place for place, row in enumerate(rows) if filled(row) >= least]
    place = min(header_row, len(rows)) - 1 if header_row else _header_among(places, rows)
    width = max(extent(row) for row in rows[place:]) if _is_ragged_by_design(rows[place:]) else extent(rows[place])
    skipped = sum(bool(filled(row)) for row in rows[:place])
    advice = "If that is wrong, set header_row."
    notices = [f"{counted(skipped, 'row')} above the header, on row {place + 1}, left out. {advice}"] * bool(skipped)
    if not header_row and _is_data(rows[place], rows[place + 1 :]):
        return Layout(place, [""] * width, [*notices, f"It has no header, so its columns are numbered. {advice}"])
    return Layout(place + 1, [*rows[place], *[""] * width][:width], [] if header_row else notices)


def _header_among(places: Sequence[int], rows: Sequence[Cells]) -> int:
    """Lines such as "Exported by, Ann" are as wide as a narrow table, but a gap follows them, and then words alone."""
    for place in places[1:10]:
        is_words = not any(_DATA.fullmatch(cell.strip()) for cell in rows[place])
        is_wider = filled(rows[place]) > max(map(filled, rows[:place]))
        has_data_below = any(_DATA.fullmatch(cell.strip()) for row in rows[place + 1 : place + 3] for cell in row)
        if (
            is_words
            and has_data_below
            and (is_wider or (not filled(rows[place - 1]) and rows[places[0]][0].endswith(":")))
        ):
            return place
    return places[0]


def _is_ragged_by_design(rows: Sequence[Cells]) -> bool:
    """Whether the header has cells, though empty ones, over all the data."""
    return len(rows[0]) >= max(map(extent, rows))


def _is_data(first: Cells, rest: Sequence[Cells]) -> bool:
    numbers = [place for place, cell in enumerate(first) if _DATA.fullmatch(cell.strip())]
    below = [
        place
        for place in range(len(first))
        if rest and all(_DATA.fullmatch(row[place].strip()) for row in rest if row[place:] and row[place].strip())
    ]
    are_periods = len(numbers) > 1 and all(_YEAR.fullmatch(first[place].strip()) for place in numbers)
    return (
        bool(numbers)
        and not are_periods
        and set(below) <= set(numbers) | {p for p, cell in enumerate(first) if not cell}
    )


def footer(rows: Sequence[Cells], width: int) -> list[Cells]:
    """Of the last rows, those that are totals or remarks, and would be counted as data."""
    found: list[Cells] = []
    for place in range(len(rows) - 1, max(len(rows) - 8, 0), -1):
        row = rows[place]
        words = [cell.strip() for cell in row if cell.strip() and not _DATA.fullmatch(cell.strip())]
        is_total = len(words) == 1 and _TOTAL.fullmatch(words[0]) and filled(row) > 1
        is_apart = any(not filled(other) for other in rows[max(place - 3, 0) : place])
        is_remark = filled(row) == 1 and words and width > 1 and (is_apart or _REMARK.match(words[0]))
        if filled(row) and not (is_total or is_remark):
            break
        found += [row] * bool(filled(row))
    return found


def names_from(headers: Cells, blank: str) -> list[str]:
    """As SQL likes them, and the same however the header was spaced or capitalised."""
    names: dict[str, None] = {}
    for number, header in enumerate(headers, 1):
        spoken = fold(header.replace("%", " percent ").replace("#", " number "))
        plain = re.sub(r"[\W_]+", "_", spoken).strip("_")[:100] or f"{blank}{number}"
        name, repeat = plain, 1
        while name in names:
            name = f"{plain}_{(repeat := repeat + 1)}"
        names[name] = None
    return list(names)
