"""Finds the header in a grid of cells: below any titles, on one row or several or none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from recall.core.words import counted
from recall.sources.files.cell_sql import PLACEHOLDERS
from recall.sources.files.cells import DATE, YEAR, Cells, extent, filled, is_figure
from recall.sources.files.options import FileOptions

_ADVICE = "If that is wrong, set header_row."
_MOST_HEADER_ROWS = 4


@dataclass(frozen=True)
class Layout:
    start: int
    """The place of the first row of data."""
    headers: list[str]
    notices: list[str]


def find_layout(rows: Sequence[Cells], options: FileOptions) -> Layout:
    """`rows` are the first ones, and at least one has something in it."""
    found = _header_place(rows)
    if options.no_header:
        return Layout(found, [""] * len(_headers(rows, found)), _skipped(rows, found))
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
    if len(levels := _header_levels(rows, place)) > 1:
        notice = f"Rows {levels[0] + 1} to {levels[-1] + 1} were read together as the header. {_ADVICE}"
        width = max(map(extent, rows[levels[0] :]))
        return Layout(levels.stop, _joined(rows[levels[0] : levels.stop], width), [*_skipped(rows, levels[0]), notice])
    figures = [header.strip() for header in headers if is_figure(header)]
    if len(figures) == 1 and len(headers) > 1 and YEAR.fullmatch(figures[0]):
        notices.append(
            f"Row {place + 1} was read as the header, with {figures[0]} as a year. If it is data, set no_header."
        )
    elif not _is_names(rows, place):
        notices.append(f"Row {place + 1} was read as the header, though it has figures. If it is data, set no_header.")
    return Layout(place + 1, headers, notices)


def _header_levels(rows: Sequence[Cells], place: int) -> range:
    """A neighbouring row belongs to the header if, without it, some columns have no name of their own."""
    first, stop = place, place + 1
    while stop - first < _MOST_HEADER_ROWS:
        names = _joined(rows[first:stop], max(map(extent, rows[first:])))
        unnamed = [column for column, name in enumerate(names) if not name or names.count(name) > 1]
        below = rows[stop] if stop < len(rows) - 1 else ()
        if below and (_continues_header(rows, stop, names, unnamed) or _interlock(rows[stop - 1], below)):
            stop += 1
        elif first and (_groups_columns(rows[first - 1], names, unnamed) or _interlock(rows[first - 1], rows[first])):
            first -= 1
        else:
            break
    if stop - first > 1 and stop < len(rows) and extent(rows[stop]) == 1 and not rows[stop - 1][0].strip():
        stop += not rows[first][0].strip()  # pandas names the first column on a row of its own.
    return range(first, stop)


def _continues_header(rows: Sequence[Cells], place: int, names: Cells, unnamed: Sequence[int]) -> bool:
    """It has names, or units, over columns of figures."""
    own = [column for column, cell in enumerate(rows[place]) if cell.strip() and cell.lower() not in PLACEHOLDERS]
    figures = [c for c in own if (below := _below(rows, place, c)) and sum(map(is_figure, below)) > len(below) * 0.8]
    is_units = figures == own and not any(is_figure(cell) for cell in rows[place]) and 0 not in own
    return (
        bool(figures) and _is_names(rows, place) and (is_units or any(any(names[:c]) for c in figures if c in unnamed))
    )


def _interlock(upper: Cells, lower: Cells) -> bool:
    """The first name is merged down over both rows, and a later one across several names."""
    pairs = [(one.strip(), other.strip()) for one, other in zip(upper, lower, strict=False)]
    if len(pairs) < 3 or not pairs[0][0] or pairs[0][1] not in ("", pairs[0][0]):
        return False
    has_group = any(all(left) and not right[0] and right[1] for left, right in pairwise(pairs[1:]))
    return has_group and all(YEAR.fullmatch(cell) for cell in (*upper, *lower) if is_figure(cell))


def _groups_columns(row: Cells, names: Cells, unnamed: Sequence[int]) -> bool:
    """A title, in contrast, is one cell at the left edge."""
    own = [column for column, cell in enumerate(row) if cell.strip()]
    is_title = not own or (len(own) == 1 and not any(names[: own[0]])) or row[own[0]].rstrip().endswith(":")
    return not is_title and len(row) >= extent(names) and any(names[c] or c in own for c in unnamed if c >= own[0])


def _joined(levels: Sequence[Cells], width: int) -> list[str]:
    """A group's name, written once, stands over the columns up to the next name on its row or above."""
    names: list[str] = []
    groups = [""] * len(levels)
    for column in range(width):
        own = [row[column].strip() if column < len(row) else "" for row in levels]
        top = next((level for level, cell in enumerate(own) if cell), 0)
        groups[top:] = own[top:]
        names.append(" ".join(dict.fromkeys(filter(None, groups))))
    return names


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


def _has_figures_below(rows: Sequence[Cells], place: int) -> bool:
    return any(is_figure(cell) for row in rows[place + 1 : place + 3] for cell in row)


def _below(rows: Sequence[Cells], place: int, column: int) -> list[str]:
    return [cell for row in rows[place + 1 :] if column < len(row) and (cell := row[column].strip())]


def _is_names(rows: Sequence[Cells], place: int) -> bool:
    """Words, or years and dates that stand over figures of another kind."""

    def is_period(column: int, cell: str) -> bool:
        below = _below(rows, place, column)
        if YEAR.fullmatch(cell):
            return not all(re.fullmatch(r"[12]\d{3}", other) for other in below) or len(rows) == place + 1
        return bool(DATE.fullmatch(cell) and below) and not any(DATE.match(other) for other in below)

    return all(is_period(column, cell.strip()) for column, cell in enumerate(rows[place]) if is_figure(cell))


def _is_data(rows: Sequence[Cells], place: int) -> bool:
    """Whether it has figures or is like the rows below, and no word of it stands over a column of figures."""
    if _is_names(rows, place) and not _is_like_the_rest(rows, place):
        return False
    words = [column for column, cell in enumerate(rows[place]) if cell.strip() and not is_figure(cell)]
    words = [column for column in words if rows[place][column].lower() not in PLACEHOLDERS]
    return len(rows) == place + 1 or not any(all(map(is_figure, _below(rows, place, column))) for column in words)


def _is_like_the_rest(rows: Sequence[Cells], place: int) -> bool:
    """Its values come again below, or one has its column's form: an address, a long code, a date in words."""
    own = [cell.strip() for cell in rows[place]]
    names = [cell.strip('\ufeff"') for cell in own]
    others = [row for row in rows[place + 1 :] if [cell.strip('\ufeff" ') for cell in row] != names]
    columns = [(cell, _below([own, *others], 0, column)) for column, cell in enumerate(own) if cell]
    repeats = sum(below.count(cell) for cell, below in columns if len(set(below)) > 1 or len(below) == len(others))
    formed = ((form, below) for cell, below in columns if below and (form := _form(cell)) and not is_figure(cell))
    return repeats >= 2 or any(all(_form(other) == form for other in below) for form, below in formed)


def _form(cell: str) -> str:
    """Nothing for a plain word, or for one with a few digits, such as Q1."""
    if sign := re.search(r"\w@\w|://", cell):
        return sign[0][1]
    if len(re.findall(r"\d", cell)) < 3:
        return ""
    is_hexadecimal = re.fullmatch(r"[\da-fA-F-]{16,}", cell)
    return "hex" if is_hexadecimal else re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+", "9", cell)))
