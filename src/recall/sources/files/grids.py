"""Presents a delimited file or a sheet to DuckDB as columns of text."""

import csv
import io
import re
import zipfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import Path

from recall.core.schema import quoted
from recall.sources.duckdb import literal_path
from recall.sources.files.encodings import encoding_of, open_text
from recall.sources.files.layout import Cells, Layout, extent, filled, find_layout, footer
from recall.sources.files.options import MAX_COLUMNS, MAX_LINE_BYTES, bad_data

_HEAD_ROWS, _TAIL_ROWS, _EDGE_CHARACTERS = 200, 10, 1_000_000
_DELIMITERS = ",;\t|"
_MAX_SHEET_BYTES, _MAX_CELLS = 2 * 10**9, 200 * 10**6


@dataclass(frozen=True)
class Grid:
    relation: str
    """SQL for its rows, with the columns c0, c1 and so on."""
    headers: list[str]
    notices: list[str]
    delimiter: str = ","
    nested: frozenset[int] = frozenset()
    """The columns that hold lists, and are left as they are."""


def delimited_as_it_is(path: Path, header_row: int) -> Grid | None:
    """The quick way, in which DuckDB reads the file itself. None if the file needs tidying first."""
    if encoding_of(path, thoroughly=False) not in ("utf-8", "utf-8-sig"):
        return None
    with open_text(path, "utf-8-sig", errors="replace") as file:
        delimiter, lines = _delimiter(file, path)
        rows = list(islice(_rows(lines, delimiter, path), _HEAD_ROWS))
    if not rows or not filled(rows[0]) or header_row > 1 or (layout := _layout(rows, header_row, path)).start != 1:
        return None
    with path.open("rb") as raw:
        is_declared = raw.read(8).lstrip(b'\xef\xbb\xbf"').lower().startswith(b"sep=")
        raw.seek(max(path.stat().st_size - 20_000, 0))
        tail = [line.split(delimiter) for line in raw.read().decode(errors="replace").replace('"', "").splitlines()]
    if is_declared or footer(tail[-_TAIL_ROWS:], len(layout.headers)) or any(row == rows[0] for row in rows[1:]):
        return None
    return Grid(
        _reader(path, len(layout.headers), delimiter, has_header=True), layout.headers, layout.notices, delimiter
    )


def delimited_tidied(path: Path, header_row: int, scratch: Path) -> Grid:
    with open_text(path, encoding_of(path, thoroughly=True)) as file:
        delimiter, lines = _delimiter(file, path)
        grid = _tidied(_rows(lines, delimiter, path), header_row, path, scratch)
    if grid is None:
        raise bad_data(path, "it is empty", "Give a file with a header and rows.")
    return Grid(grid.relation, grid.headers, grid.notices, delimiter)


def sheets(path: Path, header_row: int, scratch: Path) -> Iterator[tuple[str, Grid]]:
    """Each sheet that has cells. Every grid uses the same scratch file, so it must be read before the next."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_unpacked_size(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            if grid := _tidied(([_cell_text(cell) for cell in row] for row in cells), header_row, path, scratch):
                yield name, grid
    except (CalamineError, zipfile.BadZipFile) as error:
        hint = "Remove its password, if it has one, or save it again as .xlsx or CSV."
        raise bad_data(path, f"it cannot be read as a workbook ({error})", hint) from error


def _check_unpacked_size(path: Path) -> None:
    """The reader holds a whole sheet in memory, empty cells included."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4000))
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1])) if corner else 0
            if entry.file_size > _MAX_SHEET_BYTES or (corner and columns * int(corner[2]) > _MAX_CELLS):
                raise bad_data(path, f"a sheet is larger than 2 GB or {_MAX_CELLS:,} cells", "Save it as CSV.")


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"  # As Excel shows it.
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def _delimiter(file: io.TextIOBase, path: Path) -> tuple[str, Iterator[str]]:
    """And the file's lines, without one that declares it."""
    lines = _lines(file, path)
    head, size = [], 0
    for line in islice(lines, _HEAD_ROWS):
        head.append(line)
        if (size := size + len(line)) > _EDGE_CHARACTERS:
            break
    if head and (declared := re.match(r'(?i)"?sep=(.)', head[0])):
        return declared[1], chain(["\n"], head[1:], lines)

    def merit(delimiter: str) -> tuple[bool, int, bool, int]:
        rows = [row for row in csv.reader(head, delimiter=delimiter, skipinitialspace=True) if filled(row)]
        width, count = max(Counter(map(len, rows)).items(), key=lambda pair: (pair[0] > 1, pair[1]), default=(1, 0))
        # Decimal commas split the rows evenly too, but not their header.
        first = next((row for row in rows if len(row) == width), [])
        has_header = len(rows[:1] and rows[0]) > 1 or not any(re.fullmatch(r".*\d|\d.*", cell) for cell in first)
        return width > 1 and has_header and count * 2 >= len(rows) - 4, count, delimiter != ",", width

    csv.field_size_limit(MAX_LINE_BYTES)
    best = max(_DELIMITERS, key=merit)
    is_in_header = bool(head) and "," in head[0]
    if best == "," and not is_in_header and not re.search(r",(?! )", "".join(head)):
        return "\t", chain(head, lines)
    # In a file of one column, a comma is part of a value.
    return best if merit(best)[0] else "," if is_in_header else "\t", chain(head, lines)


def _lines(file: io.TextIOBase, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_BYTES):
        if len(line) == MAX_LINE_BYTES:
            raise bad_data(path, f"a line is longer than {MAX_LINE_BYTES // 10**6} MB", "Check that it is a table.")
        if "\0" in line:
            raise bad_data(path, "it is not text", "If it is a workbook or another format, give it that ending.")
        yield line.removesuffix("\x1a")


def _rows(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[list[str]]:
    # A quote that is never closed swallows all that follows, and so would swallow this.
    end = "\x1f"
    reader = csv.reader(chain(lines, ["\n", end]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == [end]:
                return
            if row and row[-1].endswith(end):
                break
            yield row
            line = reader.line_num + 1
    except csv.Error:
        pass
    raise bad_data(path, f"a quote that opens on line {line} is never closed", 'Close it, or double it as "".')


def _layout(rows: Sequence[Cells], header_row: int, path: Path) -> Layout:
    if max(map(extent, rows)) > MAX_COLUMNS:
        raise bad_data(path, f"it has more than {MAX_COLUMNS:,} columns", "Keep the columns that you need.")
    return find_layout(rows, header_row)


def _tidied(rows: Iterator[Cells], header_row: int, path: Path, scratch: Path) -> Grid | None:
    """Writes the table's rows, and nothing else, as plain CSV."""
    head: list[Cells] = []
    for row in rows:
        head.append(row)
        if len(head) >= max(_HEAD_ROWS, header_row + 1) and filled(row):
            break
    if not any(map(filled, head)):
        return None
    layout = _layout(head, header_row, path)
    width, notices, repeats = len(layout.headers), list(layout.notices), 0
    last: deque[tuple[int, Cells]] = deque()
    with scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")

        def write(number: int, row: Cells) -> None:
            if len(row) > width and extent(row) > width:
                problem = f"row {number} has {extent(row)} cells, and the header has {width}"
                raise bad_data(path, problem, "Put quotes around a value that holds the separator, or set header_row.")
            if any(row):
                writer.writerow([*row, *[""] * (width - len(row))][:width])

        for number, row in enumerate(chain(head[layout.start :], rows), layout.start + 1):
            if width > 1 and any(layout.headers) and row[:width] == layout.headers:
                repeats += 1
            elif any(row) or (last and any(last[-1][1])):
                last.append((number, row))
            if len(last) > _TAIL_ROWS:
                write(*last.popleft())
        left_out = footer([row for _, row in last], width)
        for number, row in last:
            if any(row is other for other in left_out):
                notices.append(
                    f"Row {number} ({' '.join(' '.join(row).split())[:60]}) is a total or a remark, and is left out."
                )
            else:
                write(number, row)
    notices += [f"The header is repeated {repeats} times among the rows, and those are left out."] * bool(repeats)
    return Grid(_reader(scratch, width, ",", has_header=False), layout.headers, notices)


def _reader(path: Path, width: int, delimiter: str, *, has_header: bool) -> str:
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(width))
    return (
        f"read_csv({quoted(literal_path(path))}, auto_detect = false, header = {has_header}, "
        f"delim = {quoted(delimiter)}, "
        f"quote = '\"', escape = '\"', columns = {{{columns}}}, hive_partitioning = false"
        + (")" if has_header else f", max_line_size = {MAX_LINE_BYTES})")
    )
