"""What an .xlsx file says of its cells and the cell reader drops: errors, missing results and number formats."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from recall.core.words import counted

_CHUNK_BYTES = 1 << 22
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_MASK = re.compile(r"0[0 -]*0")
_CELL = rb"<(?:\w+:)?c "
_ERROR = re.compile(_CELL + rb'([^>]*\bt="e"[^>]*)>')
# A formula whose result is the empty text is saved with the type str.
_UNCALCULATED = re.compile(
    _CELL + rb'((?![^>]*\bt="(?:str|e)")[^>]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)\s*'
    rb"(?:<(?:\w+:)?v\s*(?:/>|></[\w:]+>)\s*)?</(?:\w+:)?c>"
)
_REFERENCE = re.compile(rb'\br="([A-Z]+)(\d+)"')


@dataclass
class Markup:
    notices: list[str] = field(default_factory=list)
    masks: dict[int, dict[int, str]] = field(default_factory=dict)
    """Formats such as 00000, by row and column, each counted from 0."""
    percentages: Counter[int] = field(default_factory=Counter)
    """How many cells of each column are shown as one."""


def column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def read_markup(path: Path, sheet_names: Sequence[str]) -> Iterator[Markup]:
    """One for each sheet. They are empty for a workbook in another format."""
    if not zipfile.is_zipfile(path):
        yield from (Markup() for _ in sheet_names)
        return
    with zipfile.ZipFile(path) as archive:
        parts, formats = _sheet_parts(archive), _telling_formats(archive)
        for name in sheet_names:
            if parts.get(name) in archive.namelist():
                with archive.open(parts[name]) as part:
                    yield _scanned(part, formats)
            else:
                yield Markup()


def _elements(archive: zipfile.ZipFile, part: str, route: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(part)).findall(route) if part in archive.namelist() else []


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "{*}Relationship")
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    parts = {}
    for sheet in _elements(archive, "xl/workbook.xml", "{*}sheets/{*}sheet"):
        target = next((targets.get(value, "") for key, value in sheet.items() if key.endswith("}id")), "")
        parts[sheet.get("name", "")] = target[1:] if target.startswith("/") else f"xl/{target}"
    return parts


def _telling_formats(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """The masks and the percentages, by the number of their style."""
    custom = _elements(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = _BUILT_IN_FORMATS | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
    formats = {}
    for number, style in enumerate(_elements(archive, "xl/styles.xml", "{*}cellXfs/{*}xf")):
        code = codes.get(style.get("numFmtId", ""), "").partition(";")[0]
        if _MASK.fullmatch(mask := re.sub(r'[\\"]', "", code)):
            formats[b"%d" % number] = mask
        elif "%" in re.sub(r'"[^"]*"|\\.', "", code):  # In quotes it is only a label.
            formats[b"%d" % number] = "%"
    return formats


def _scanned(part: IO[bytes], formats: Mapping[bytes, str]) -> Markup:
    """By pattern, since few cells matter and an XML parser would visit every one in Python."""
    markup = Markup()
    errors: list[bytes] = []
    uncalculated: list[bytes] = []
    styled = re.compile(_CELL + rb'([^>]*\bs="(%b)"[^>]*)(?<!/)>' % b"|".join(formats))
    for rows in _whole_rows(part):
        if b't="e"' in rows:
            errors += _ERROR.findall(rows)
        if b"<f" in rows or b":f" in rows:
            uncalculated += _UNCALCULATED.findall(rows)
        for attributes, style in styled.findall(rows) if formats else ():
            if reference := _REFERENCE.search(attributes):
                row, column = int(reference[2]) - 1, column_number(reference[1]) - 1
                if formats[style] == "%":
                    markup.percentages[column] += 1
                else:
                    markup.masks.setdefault(row, {})[column] = formats[style]
    if errors:
        markup.notices.append(f"Errors such as #REF! were read as empty, in {_located(errors)}.")
    if uncalculated:
        markup.notices.append(
            f"Formulas with no saved value were read as empty, in {_located(uncalculated)}. "
            "Open the workbook in a spreadsheet program and save it."
        )
    return markup


def _whole_rows(part: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := part.read(_CHUNK_BYTES):
        rows, _, rest = (rest + chunk).rpartition(b"row>")
        yield rows


def _located(cells: Sequence[bytes]) -> str:
    first = _REFERENCE.search(cells[0])
    return counted(len(cells), "cell") + (f", first {(first[1] + first[2]).decode()}" if first else "")
