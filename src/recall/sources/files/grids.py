"""Presents rows of cells to DuckDB as columns of text, and tells it which cells were stored as numbers."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from recall.core.dialect import quoted
from recall.core.words import counted
from recall.sources.duckdb import literal_path
from recall.sources.files.cells import Cells, extent, filled, footer, is_rule
from recall.sources.files.layout import Layout, find_layout
from recall.sources.files.options import MAX_COLUMNS, MAX_LINE_BYTES, FileOptions, bad_data

HEAD_ROWS, TAIL_ROWS = 200, 10
# Files that were joined end to end repeat their byte order mark with their header.
HEADER_PADDING = '\ufeff" \t'


class StoredNumber(str):
    """The digits of a cell that its file holds as a number. They have one reading, whatever the decimal mark."""


@dataclass(frozen=True)
class Grid:
    relation: str
    """SQL for its rows, with the columns c0, c1 and so on."""
    headers: list[str]
    notices: list[str]
    delimiter: str = ""
    is_typed: bool = False
    """Whether its file tells numbers from text. If so, the column n0 is true where c0 is a number, and so on."""
    nested: frozenset[int] = frozenset()
    """The columns that hold lists, and are left as they are."""
    fractions: frozenset[int] = frozenset()
    """The columns that a workbook shows as percentages."""

    def is_number(self, place: int) -> str:
        return f"n{place}" if self.is_typed else "false"


def layout_of(rows: Sequence[Cells], options: FileOptions, path: Path) -> Layout:
    if max(map(extent, rows)) > MAX_COLUMNS:
        raise bad_data(path, f"it has more than {MAX_COLUMNS:,} columns", "Keep the columns that you need.")
    return find_layout(rows, options)


def tidied(
    rows: Iterator[Cells], options: FileOptions, path: Path, scratch: Path, *, is_typed: bool = False
) -> Grid | None:
    """Writes the table's rows, and nothing else, as plain CSV. None if there are no cells."""
    head: list[Cells] = []
    rows = (() if is_rule(row) else row for row in rows)
    for row in rows:
        head.append(row)
        if len(head) >= max(HEAD_ROWS, options.header_row + 1) and filled(row):
            break
    if not any(map(filled, head)):
        return None
    layout = layout_of(head, options, path)
    width, notices = len(layout.headers), list(layout.notices)
    numbered = enumerate(chain(head[layout.start :], rows), layout.start + 1)
    body = _without_footer(_without_repeats(numbered, layout.headers, notices), width, notices)
    with scratch.open("w", encoding="utf-8", newline="") as file:
        even = _evened(body, layout.headers, path, notices)
        if is_typed:
            even = ([*row, *("t" if isinstance(cell, StoredNumber) else "f" for cell in row)] for row in even)
        csv.writer(file, lineterminator="\r\n").writerows(even)
    return Grid(csv_reader(scratch, width, ",", is_typed=is_typed), layout.headers, notices, is_typed=is_typed)


_Numbered = Iterator[tuple[int, Cells]]


def _without_repeats(rows: _Numbered, headers: Cells, notices: list[str]) -> _Numbered:
    names = [header.strip(HEADER_PADDING) for header in headers[: extent(headers)]]
    if len(names) < 2:
        yield from rows
        return
    repeats, last = 0, len(names) - 1
    for number, row in rows:
        may_be_header = len(row) > last and names[last] in row[last]
        if may_be_header and [cell.strip(HEADER_PADDING) for cell in row[: last + 1]] == names:
            repeats += 1
        else:
            yield number, row
    if repeats:
        notices.append(f"The header is repeated {counted(repeats, 'time')} among the rows, and is left out there.")


def _without_footer(rows: _Numbered, width: int, notices: list[str]) -> _Numbered:
    last: deque[tuple[int, Cells]] = deque()
    for number, row in rows:
        # One empty row is enough to set a remark apart, and more would push it out of the queue.
        if any(row) or (last and any(last[-1][1])):
            last.append((number, row))
        if len(last) > TAIL_ROWS:
            yield last.popleft()
    left_out = footer([row for _, row in last], width)
    for number, row in last:
        if any(row is other for other in left_out):
            notices.append(f"Row {number} is a remark, and is left out.")
        else:
            yield number, row


def _evened(rows: _Numbered, headers: Cells, path: Path, notices: list[str]) -> Iterator[Cells]:
    """Each as wide as the header."""
    width, named = len(headers), extent(headers)
    short, first_short = 0, 0
    for number, row in rows:
        if len(row) > width and extent(row) > width:
            problem = f"row {number} has {extent(row)} cells, and the header has {width}"
            raise bad_data(path, problem, "Put quotes around a value that holds the separator, or set header_row.")
        if len(row) < named and filled(row):
            short, first_short = short + 1, first_short or number
        if any(row):
            yield row if len(row) == width else [*row, *[""] * (width - len(row))][:width]
    if short:
        notices.append(
            f"{counted(short, 'row')} had fewer cells than the header, first row {first_short}. "
            "The last columns were left empty there, so values may be under the wrong name."
        )


def csv_reader(path: Path, width: int, delimiter: str, *, has_header: bool = False, is_typed: bool = False) -> str:
    columns = [f"c{place}: 'VARCHAR'" for place in range(width)]
    if is_typed:
        columns += [f"n{place}: 'BOOLEAN'" for place in range(width)]
    # Room for long lines slows the reader. A user's file that needs it fails here, and is tidied.
    long_lines = "" if has_header else rf", max_line_size = {MAX_LINE_BYTES}, new_line = '\r\n'"
    return (
        f"read_csv({quoted(literal_path(path))}, auto_detect = false, header = {has_header}, "
        f"delim = {quoted(delimiter)}, quote = '\"', escape = '\"', columns = {{{', '.join(columns)}}}, "
        f"hive_partitioning = false{long_lines})"
    )
