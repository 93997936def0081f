"""A workbook's sheets as grids."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from xml.etree.ElementTree import ParseError

from recall.sources.files.grids import Grid, StoredNumber, tidied
from recall.sources.files.merged_cells import fill_merged
from recall.sources.files.options import FileOptions, bad_data
from recall.sources.files.sheet_markup import Markup, column_number, read_markup

_MAX_SHEET_BYTES, _MAX_CELLS = 2 * 10**9, 200 * 10**6


def sheets(path: Path, options: FileOptions, scratch: Path) -> Iterator[tuple[str, Grid]]:
    """Each sheet that has cells. Every grid uses the same scratch file, so it must be read before the next."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_unpacked_size(path)
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        if len(workbook.sheet_names) > 1:
            options = replace(options, is_one_of_many=True)
        for sheet, markup in zip(workbook.sheets_metadata, read_markup(path, workbook.sheet_names), strict=True):
            own = workbook.get_sheet_by_name(sheet.name)
            cells, notices = own.to_python(skip_empty_area=False), markup.notices
            rows = _rows(cells, markup)
            if merged := [(left, top, bottom) for (top, left), (bottom, _) in own.merged_cell_ranges or ()]:
                notices += fill_merged(filled := list(rows), merged, options.text_columns)
                rows = iter(filled)
            if grid := tidied(rows, options, path, scratch, is_typed=True):
                notices = [*grid.notices, *notices]
                if sheet.visible != SheetVisibleEnum.Visible:
                    notices.append("This sheet is hidden in the workbook.")
                yield sheet.name, replace(grid, notices=notices, fractions=_percent_columns(cells, markup))
    except (CalamineError, zipfile.BadZipFile, ParseError) as error:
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
            cells = column_number(corner[1]) * int(corner[2]) if corner else 0
            if entry.file_size > _MAX_SHEET_BYTES or cells > _MAX_CELLS:
                raise bad_data(path, f"a sheet is larger than 2 GB or {_MAX_CELLS:,} cells", "Save it as CSV.")


def _rows(cells: Sequence[Sequence[object]], markup: Markup) -> Iterator[list[str]]:
    for place, row in enumerate(cells):
        texts = [_cell_text(cell) for cell in row]
        for column, mask in markup.masks.get(place, {}).items():
            if column < len(texts) and isinstance(texts[column], StoredNumber) and texts[column].isdigit():
                texts[column] = _masked(texts[column], mask)
        yield texts


def _percent_columns(cells: Sequence[Sequence[object]], markup: Markup) -> frozenset[int]:
    """One margin below a column of amounts does not make it one."""
    return frozenset(
        column
        for column, count in markup.percentages.items()
        if count * 2 > sum(column < len(row) and isinstance(row[column], int | float) for row in cells)
    )


def _cell_text(cell: object) -> str:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        is_whole = abs(cell) < 1e18 and cell == int(cell)
        return StoredNumber(int(cell) if is_whole else f"{cell:.15g}")  # As Excel shows it.
    if isinstance(cell, timedelta):
        return f"{cell.days} days {cell - timedelta(cell.days)}"
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def _masked(digits: str, mask: str) -> str:
    """1234 under 00000 is the code 01234. Digits that the mask has no room for go in front."""
    room = mask.count("0")
    padded = digits.zfill(room)
    own = iter(padded[-room:])
    return padded[:-room] + "".join(next(own) if mark == "0" else mark for mark in mask)
