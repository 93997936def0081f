"""Finds the table in a grid of cells: below any titles, and above any totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from recall.core.words import counted
from recall.sources.files.options import FileOptions
from recall.sources.files.readings import CURRENCY

Cells = Sequence[str]

TOTAL = r"(?:grand |sub-?)?total(?:s|e)?:?|sum|(?:zwischen|gesamt)?summe|gesamt|(?:sub)?totaal"

_DATA = re.compile(rf"[-+(]*(?:{CURRENCY} ?|[$€£])?[-+(]* ?\d[\d.,:/ T-]*(?:[%)]|{CURRENCY})?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"(?:19|20)\d\d-\d\d|\d\d?/(?:19|20)\d\d|\d{1,4}([-/.])\d\d?\1\d{1,4}")
_ADVICE = "If that is wrong, set header_row."
_REMARK = re.compile(r"[*©#]|(?:source|notes?|generated|exported|printed|quelle)\b[: ]|\(?\d+ rows?\b", re.IGNORECASE)
_TOTAL = re.compile(TOTAL, re.IGNORECASE)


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


def find_layout(rows: Sequence[Cells], options: FileOptions) -> Layout:
    """`rows` are the first ones, and at least one has something in it."""
    found = _header_place(rows)
    if not options.header_row:
        return _found_layout(rows, found)
    asked = min(options.header_row, len(rows)) - 1
    is_for_another = options.header_row > len(rows) or not filled(rows[asked]) or _is_data(rows, asked)
    if options.is_one_of_many and asked != found and is_for_another and not _is_data(rows, found):
        notice = f"Its header is on row {found + 1}, so header_row was taken to be meant for another table."
        return Layout(found + 1, _headers(rows, found), [*_found_layout(rows, found).notices, notice])
    # The setting is there to pass over titles. Rows as full as the header may be data.
    is_doubtful = any(filled(row) >= filled(rows[asked]) for row in rows[:asked])
    return Layout(asked + 1, _headers(rows, asked), _skipped(rows, asked) if is_doubtful else [])


def _found_layout(rows: Sequence[Cells], place: int) -> Layout:
    headers, notices = _headers(rows, place), _skipped(rows, place)
    if _is_data(rows, place):
        notices.append(f"It has no header, so its columns are numbered. {_ADVICE}")
        return Layout(place, [""] * len(headers), notices)
    figures = [header.strip() for header in headers if _is_figure(header)]
    if len(figures) == 1 and len(headers) > 1 and _YEAR.fullmatch(figures[0]):
        notices.append(f"Row {place + 1} was read as the header, with {figures[0]} as a year. If it is data, add one.")
    return Layout(place + 1, headers, notices)


def _skipped(rows: Sequence[Cells], place: int) -> list[str]:
    count = sum(1 for row in rows[:place] if filled(row))
    return [f"{counted(count, 'row')} above the header, on row {place + 1}, left out. {_ADVICE}"] if count else []


def _headers(rows: Sequence[Cells], place: int) -> list[str]:
    """With its empty cells, if it has cells over all the data. Otherwise a longer row is a fault, found later."""
    header, widest = rows[place], max(map(extent, rows[place:]))
    return list(header[: widest if len(header) >= widest else extent(header)])


def _header_place(rows: Sequence[Cells]) -> int:
    start = _after_comments(rows)
    rows = rows[start:]
    least = _fewest_header_cells(rows)
    places = [place for place, row in enumerate(rows) if filled(row) >= least]
    # Lines such as "Exported by, Ann" are as wide as a narrow table, but a gap follows them, and then words alone.
    has_labels_on_top = rows[places[0]][0].endswith(":")
    for place in places[1:10]:
        is_wider = filled(rows[place]) > max(map(filled, rows[:place]))
        is_set_apart = has_labels_on_top and not filled(rows[place - 1])
        if (is_wider or is_set_apart) and is_plainly_header(rows, place):
            return start + place
    return start + places[0]


def is_plainly_header(rows: Sequence[Cells], place: int) -> bool:
    return _is_names(rows, place) and _has_figures_below(rows, place)


def _after_comments(rows: Sequence[Cells]) -> int:
    """Lines that begin with # are comments if a header follows. Otherwise the header is one of them."""
    place = next((p for p, row in enumerate(rows) if filled(row) and not row[0].startswith("#")), 0)
    comments = [row for row in rows[:place] if filled(row)]
    if not comments or not _is_names(rows, place):
        return 0
    return place if _has_figures_below(rows, place) or comments[-1][0].startswith(("# ", "##")) else 0


def _fewest_header_cells(rows: Sequence[Cells]) -> float:
    """A title fills few cells. A header fills about as many as the rows below it."""
    widths = Counter(filled(row) for row in rows if filled(row) > 1)
    if not widths:
        return 1
    usual, count = widths.most_common(1)[0]
    is_one_column = count == 1 and sum(filled(row) == 1 for row in rows) >= 5 and filled(rows[0]) <= 1
    return 1 if is_one_column else max(2, usual * 0.6)


def _is_figure(cell: str) -> bool:
    return _DATA.fullmatch(cell.strip()) is not None


def _has_figures_below(rows: Sequence[Cells], place: int) -> bool:
    return any(_is_figure(cell) for row in rows[place + 1 : place + 3] for cell in row)


def _below(rows: Sequence[Cells], place: int, column: int) -> list[str]:
    return [cell for row in rows[place + 1 :] if column < len(row) and (cell := row[column].strip())]


def _is_names(rows: Sequence[Cells], place: int) -> bool:
    """Words, or years and dates that stand over figures of another kind."""

    def is_period(column: int, cell: str) -> bool:
        below = _below(rows, place, column)
        if _YEAR.fullmatch(cell):
            return not all(re.fullmatch(r"[12]\d{3}", other) for other in below) or len(rows) == place + 1
        return bool(_DATE.fullmatch(cell) and below) and not any(_DATE.match(other) for other in below)

    return all(is_period(column, cell.strip()) for column, cell in enumerate(rows[place]) if _is_figure(cell))


def _is_data(rows: Sequence[Cells], place: int) -> bool:
    """Whether it has figures, and no word of it stands over a column of figures."""
    if _is_names(rows, place):
        return False
    words = [column for column, cell in enumerate(rows[place]) if cell and not _is_figure(cell)]
    return len(rows) == place + 1 or not any(all(map(_is_figure, _below(rows, place, column))) for column in words)


def footer(rows: Sequence[Cells], width: int) -> list[Cells]:
    """Of the last rows, those that are totals or remarks, and would be counted as data."""
    found: list[Cells] = []
    for place in range(len(rows) - 1, max(len(rows) - 8, 0), -1):
        row = rows[place]
        words = [cell.strip() for cell in row if cell.strip() and not _is_figure(cell)]
        is_total = len(words) == 1 and _TOTAL.fullmatch(words[0]) and filled(row) > 1
        is_apart = any(not filled(other) for other in rows[max(place - 3, 0) : place])
        is_remark = filled(row) == 1 and words and width > 1 and (is_apart or _REMARK.match(words[0]))
        if is_total or is_remark:
            found.append(row)
        elif filled(row):
            break
    return found
