"""Splits lines of text into cells: by which separator, and what to make of quotes that break the rules."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from recall.sources.files.cells import filled, is_rule
from recall.sources.files.layout import is_plainly_header
from recall.sources.files.options import MAX_LINE_BYTES, bad_data

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_SPACED_NAMES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')


def find_delimiter(head: Sequence[str]) -> str:
    if head and _SPACED_NAMES.fullmatch(head[0]):
        return " "  # As R's write.table saves.
    best = max(_DELIMITERS, key=lambda delimiter: _merit(head, delimiter))
    if _merit(head, best)[0] and not _is_one_column(head, best):
        return best
    # In a file of one column, a comma is part of a value.
    return "," if head and "," in head[0] else _NO_DELIMITER


def _is_one_column(head: Sequence[str], delimiter: str) -> bool:
    """Whether its first line is a header over values of which some hold the delimiter, and not a title over a table."""
    rows = [row for row in _loosely_split(head, delimiter) if not is_rule(row)]
    places = [place for place, row in enumerate(rows) if len(row) > 1]
    if not places or not any(map(filled, rows[: places[0]])):
        return False
    if delimiter in ",;" and not re.search(f"{delimiter}(?! )", "".join(head)):  # As in prose.
        return delimiter == "," or not is_plainly_header(rows, places[0])
    if not filled(rows[places[0] - 1]) or (is_plainly_header(rows, places[0]) and places[0] + 1 in places):
        return False
    return len(places) < 2 or any(filled(row) and len(row) == 1 for row in takewhile(filled, rows[places[0] :]))


def _merit(head: Sequence[str], delimiter: str) -> tuple[bool, int, bool, int]:
    """Whether it splits the lines evenly, and then what breaks a tie."""
    rows = [row for row in _loosely_split(head, delimiter) if filled(row) and not is_rule(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return False, 0, delimiter != ",", 1
    width, count = widths.most_common(1)[0]
    # Decimal commas split the rows evenly too, but not their header.
    first_split = [row for row in rows if len(row) == width][:2]
    has_header = len(rows[0]) > 1 or not all(any(re.fullmatch(r".*\d|\d.*", c) for c in row) for row in first_split)
    return has_header and count * 2 >= len(rows) - 4, count, delimiter != ",", width


def _loosely_split(lines: Sequence[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(MAX_LINE_BYTES)
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def has_row_names(head: Sequence[str], delimiter: str) -> bool:
    """R starts each row with its name, and gives that column no header."""
    rows = [row for row in _loosely_split(head, delimiter) if row]
    if len(rows) < 2 or any(len(row) != len(rows[0]) + 1 for row in rows[1:]):
        return False
    # A decimal comma in every row makes one cell too many as well, but nobody who quotes names leaves it bare.
    is_deliberate = all(line.startswith('"') for line in head[:2]) or (delimiter == "\t" and len(rows[0]) > 1)
    is_title = is_plainly_header(rows, 1) or (len(rows[0]) == 1 and rows[1][0] != "1")
    are_unique = len({row[0] for row in rows[1:]}) == len(rows) - 1
    return is_deliberate and are_unique and not is_title and any(row[-1].strip() for row in rows[1:])


def without_stray_returns(lines: Iterator[str], head: Sequence[str], delimiter: str) -> Iterator[str]:
    """Where lines end in a line feed, a carriage return in mid-row is part of a cell that should have been quoted."""
    counts = Counter(line.count(delimiter) for line in head if line.endswith("\n"))
    if counts.total() * 2 <= len(head):
        yield from lines
        return
    usual, held = max(counts.keys() & {head[0].count(delimiter)} or counts), ""
    for line in lines:
        is_rest = held.count(delimiter) + line.count(delimiter) <= usual
        yield from [held] if held and not is_rest else ()
        held = held + line if is_rest else line
        if not held.endswith("\r"):
            yield held
            held = ""
    yield from [held] if held else ()


def split_rows(lines: Iterator[str], delimiter: str, path: Path, notices: list[str]) -> Iterator[list[str]]:
    """Raises `bad_database` at a quote that is never closed."""
    csv.field_size_limit(MAX_LINE_BYTES)
    taken: list[str] = []
    put_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while (line := put_back.popleft() if put_back else next(lines, None)) is not None:
            taken.append(line)
            yield line

    number, has_guessed = 1, False
    while True:
        try:
            for row in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield row
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # A stray quote may have swallowed the lines after its own.
            if (repaired := _repaired(taken[0], delimiter)) is not None:
                put_back.extendleft(reversed(taken[1:]))
                del taken[1:]
            elif (repaired := _repaired("".join(taken), delimiter)) is None:
                problem = f"a quote that opens on line {number} is never closed"
                raise bad_data(path, problem, 'Close it, or double it as "".') from None
        row, is_guess = repaired
        if is_guess and not has_guessed:
            has_guessed = True
            notices.append(f"Quotes inside a value are not doubled, first on line {number}. They were kept as text.")
        yield row
        number += len(taken)
        taken.clear()


def _repaired(record: str, delimiter: str) -> tuple[list[str], bool] | None:
    """The cells of a record that is not strict CSV, and whether any is a guess. None if a quote stays open."""
    mark = re.escape(delimiter)
    cell = re.compile(
        rf""" \ * (?: "(?P<escaped>(?:[^"\\]|\\[^"])*+\\"(?:[^"\\]|\\.)*+)"\ *?
                    | "(?P<doubled>(?:[^"]|"")*+)"\ *?
                    | "(?P<wrapped>[^{mark}\n]*)"\ *?
                    | (?P<opening>"[^{mark}\n"]*"[^{mark}\n]*)
                    | (?P<bare>(?![ "])[^{mark}\n]*) )
              (?:{mark}|(?P<end>\Z))""",
        re.VERBOSE | re.DOTALL,
    )
    record, cells, is_guess, position = record.rstrip("\r\n"), [], False, 0
    while found := cell.match(record, position):
        if found["escaped"]:
            cells.append(re.sub(r'\\(["\\])', r"\1", found["escaped"]))
        elif found["doubled"]:
            cells.append(found["doubled"].replace('""', '"'))
        else:
            cells.append(found["wrapped"] or found["opening"] or found["bare"] or "")
            is_guess |= bool(found["wrapped"] or found["opening"])
        if found["end"] is not None:
            return cells, is_guess
        position = found.end()
    return None
