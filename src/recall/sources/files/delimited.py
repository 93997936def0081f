"""A CSV file or its like as a grid: read by DuckDB where it lies, or tidied first."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from recall.core.dialect import quoted
from recall.core.text import encoding_notices
from recall.sources.files.cells import Cells, filled, footer, is_rule
from recall.sources.files.grids import HEAD_ROWS, HEADER_PADDING, TAIL_ROWS, Grid, csv_reader, layout_of, tidied
from recall.sources.files.opening import encoding_of, open_text
from recall.sources.files.options import MAX_LINE_BYTES, FileOptions, bad_data
from recall.sources.files.splitting import find_delimiter, has_row_names, split_rows, without_stray_returns

_HEAD_CHARACTERS, _TAIL_BYTES = 1_000_000, 20_000
_DECLARATION = re.compile(r'"?sep=(.)', re.IGNORECASE)


def delimited_as_it_is(path: Path, options: FileOptions) -> Grid | None:
    """The quick way. None if its start or end needs tidying; reading the grid fails if its middle does."""
    if options.header_row > 1 or encoding_of(path, options, thoroughly=False) not in ("utf-8", "utf-8-sig"):
        return None
    with open_text(path, "utf-8-sig", errors="replace") as file:
        lines = _lines(file, path)
        head = _head(lines)
        delimiter = find_delimiter(head)
        if not head or _DECLARATION.match(head[0]) or has_row_names(head, delimiter):
            return None
        rows = list(islice(split_rows(chain(head, lines), delimiter, path, []), HEAD_ROWS))
    if not rows or not filled(rows[0]) or any(map(is_rule, rows)):
        return None
    layout = layout_of(rows, options, path)
    if layout.start != 1 or footer(_tail(path, delimiter), len(layout.headers)):
        return None
    reader = csv_reader(path, len(layout.headers), delimiter, has_header=True)
    return Grid(_failing_at_repeat(reader, layout.headers), layout.headers, layout.notices, delimiter)


def delimited_tidied(path: Path, options: FileOptions, scratch: Path) -> Grid:
    encoding = encoding_of(path, options, thoroughly=True)
    notices = encoding_notices(encoding, options.encoding)
    with open_text(path, encoding) as file:
        lines = _lines(file, path)
        head = _head(lines)
        if head and (declared := _DECLARATION.match(head[0])):
            delimiter, head[0] = declared[1], "\n"
        elif has_row_names(head, delimiter := find_delimiter(head)):
            head[0] = f"row_name{delimiter}{head[0]}"
            notices.append("The header is one cell short, so the first cell of each row was read as row_name.")
        whole = without_stray_returns(chain(head, lines), head, delimiter)
        grid = tidied(split_rows(whole, delimiter, path, notices), options, path, scratch)
    if grid is None:
        raise bad_data(path, "it is empty", "Give a file with a header and rows.")
    return replace(grid, delimiter=delimiter, notices=[*notices, *grid.notices])


def _failing_at_repeat(reader: str, headers: Cells) -> str:
    """Two cells are enough to suspect a repeated header, and tidying then compares them all."""
    names = [(f"c{place}", name) for place, header in enumerate(headers) if (name := header.strip(HEADER_PADDING))][:2]
    if len(headers) < 2 or not names:
        return reader
    # Trimming is slow, so few rows must get that far.
    may_repeat = " AND ".join(f"contains({cell}, {quoted(name)})" for cell, name in names)
    repeats = " AND ".join(f"trim({cell}, {quoted(HEADER_PADDING)}) = {quoted(name)}" for cell, name in names)
    failure = f"CASE WHEN {repeats} THEN error('the header is repeated') ELSE true END"
    return f"(FROM {reader} WHERE CASE WHEN {may_repeat} THEN {failure} ELSE true END)"


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, HEAD_ROWS):
        head.append(line)
        if (size := size + len(line)) > _HEAD_CHARACTERS:
            break
    return head


def _tail(path: Path, delimiter: str) -> list[list[str]]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        lines = file.read().decode(errors="replace").replace('"', "").splitlines()
    return [[] if is_rule([line]) else line.split(delimiter) for line in lines[-TAIL_ROWS:]]


def _lines(file: io.TextIOBase, path: Path) -> Iterator[str]:
    while line := file.readline(MAX_LINE_BYTES):
        if len(line) == MAX_LINE_BYTES:
            raise bad_data(path, f"a line is longer than {MAX_LINE_BYTES // 10**6} MB", "Check that it is a table.")
        if "\0" in line:
            raise bad_data(path, "it is not text", "If it is a workbook or another format, give it that ending.")
        yield line.removesuffix("\x1a")
