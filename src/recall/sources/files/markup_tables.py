"""The tables of an HTML page, or of an Excel 2003 XML workbook, as grids."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import escape
from html.parser import HTMLParser
from pathlib import Path

from recall.core.text import encoding_notices
from recall.sources.files.grids import Grid, tidied
from recall.sources.files.merged_cells import Span, fill_merged
from recall.sources.files.opening import encoding_of, open_text
from recall.sources.files.options import MAX_COLUMNS, FileOptions, bad_data

_ROWS, _CELLS, _UNSEEN = ("tr", "row"), ("td", "th", "cell"), ("style", "script", "comment", "sup")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_MOST_MERGED_ROWS = 65_534  # As in browsers.


@dataclass
class _Table:
    name: str
    rows: list[list[str]] = field(default_factory=list)
    merged: list[Span] = field(default_factory=list)
    taken: dict[int, int] = field(default_factory=dict)
    """For each column, the last row that a cell reaches down to."""
    cell: int | None = None
    """The column that text now goes to."""

    def start_cell(self, given: Mapping[str, str | None]) -> None:
        def number(name: str, default: int, most: int) -> int:
            text = given.get(name) or ""
            return min(int(text[:9]), most) if text.isdecimal() else default

        place, row = len(self.rows) - 1, self.rows[-1]
        column = max(number("ss:index", 0, MAX_COLUMNS) - 1, len(row))
        while self.taken.get(column, -1) >= place:
            column += 1
        width = max(number("colspan", number("ss:mergeacross", 0, MAX_COLUMNS) + 1, MAX_COLUMNS), 1)
        last = place + number("rowspan", number("ss:mergedown", 0, _MOST_MERGED_ROWS) + 1, _MOST_MERGED_ROWS) - 1
        if column <= MAX_COLUMNS:
            row += [""] * (column + width - len(row))
            self.taken |= dict.fromkeys(range(column, column + width), last)
            self.merged += [(column, place, last)] * (last > place)
        self.cell = column if column <= MAX_COLUMNS else None


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self._open: list[_Table] = []
        self._sheet = ""
        self._unseen = ""
        """The open element whose text is no part of a value."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, table = tag.removeprefix("ss:"), self._open[-1] if self._open else None
        is_hidden = tag == "span" and "display:none" in (dict(attrs).get("style") or "").replace(" ", "")
        self._unseen = "" if tag in _CELLS else self._unseen or (tag if tag in _UNSEEN or is_hidden else "")
        if tag == "worksheet":
            self._sheet = dict(attrs).get("ss:name") or ""
        elif tag == "table":
            self._open.append(_Table(self._sheet))
            self.tables.append(self._open[-1])
        elif table and (tag in _ROWS or tag in _CELLS):
            table.rows += [[]] if tag in _ROWS or not table.rows else []
            table.cell = None
            if tag in _CELLS:
                table.start_cell(dict(attrs))
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("ss:")
        self._unseen = "" if tag == self._unseen else self._unseen
        if self._open and tag == "table":
            self._open.pop()
        elif self._open and tag in _CELLS:
            self._open[-1].cell = None

    def handle_data(self, data: str) -> None:
        if self._open and not self._unseen and (table := self._open[-1]).cell is not None:
            table.rows[-1][table.cell] += data


def markup_grids(path: Path, options: FileOptions, scratch: Path) -> Iterator[tuple[str, Grid]]:
    """Every grid uses the same scratch file, so it must be read before the next."""
    parser, encoding = _Parser(), encoding_of(path, options, thoroughly=True)
    with open_text(path, encoding) as file:
        text = file.read()
    if text.lstrip().startswith("MIME-Version:"):
        raise bad_data(path, "it is a web archive (MHTML)", "Open it in a spreadsheet program, and save it as .xlsx.")
    parser.feed(_CDATA.sub(lambda found: escape(found[1]), text))
    parser.close()
    # A page also lays out its title and its logo with tables.
    tables = [table for table in parser.tables if sum(any(map(str.strip, row)) for row in table.rows) > 1]
    tables = [table for table in tables if table.name or max(map(len, table.rows)) > 1] or tables
    if not tables:
        raise bad_data(path, "it is a web page with no table in it", "Download it again: it may be a sign-in page.")
    largest = max(tables, key=lambda table: sum(map(len, table.rows)))
    for number, table in enumerate(tables, 1):
        width = max(map(len, table.rows))
        rows = [[" ".join(cell.split()) for cell in row] + [""] * (width - len(row)) for row in table.rows]
        notices = [
            *encoding_notices(encoding, options.encoding),
            *fill_merged(rows, table.merged, options.text_columns),
        ]
        if grid := tidied(iter(rows), replace(options, is_one_of_many=len(tables) > 1), path, scratch):
            name = table.name or ("" if table is largest else f"{path.stem} {number}")
            yield name, replace(grid, notices=[*notices, *grid.notices])
