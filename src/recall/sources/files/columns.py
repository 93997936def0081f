"""Decides each column's type from all of its values. One that is in doubt stays text, and says why."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from recall.core.words import word_set
from recall.sources.files.cell_sql import trimmed
from recall.sources.files.grids import Grid
from recall.sources.files.names import is_key_name, names_from
from recall.sources.files.options import FileOptions
from recall.sources.files.readings import Reading
from recall.sources.files.surveys import Survey

MISFIT = "unlike the rest"
"""The error that an assumption fails with."""

_MOST_DIGITS, _MOST_DECIMALS = 18, 6
_MOSTLY = 0.6
_CHOICES = {"decimal_mark": "'.' or ','", "date_order": "dmy or mdy"}
# The last word of a header only settles values that have two readings.
_NUMBERINGS = word_set("version versione versao ver release firmware section chapter clause 版本 версия")
_LENGTHS = word_set("duration elapsed spent runtime dauer duree duracion durata duracao 时长 длительность")
_DURATION = "A duration. sum(epoch(...)) adds them up, in seconds"
_PERIODS = {"month": "A month, as its first day", "quarter": "A quarter, as its first day"}


@dataclass(frozen=True)
class Decision:
    expression: str
    """SQL for the typed value, which is right for every value that was surveyed."""
    assumption: str | None = None
    """SQL that is quick, and fails on a value unlike those surveyed. None if all must be surveyed first."""
    comment: str = ""
    notices: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    """The values that they quote."""


@dataclass(frozen=True)
class _Column:
    name: str
    place: int
    found: Survey

    @property
    def cell(self) -> str:
        return f"cells.c{self.place}"

    def ends_in(self, words: Collection[str]) -> bool:
        return self.name.rpartition("_")[2] in words

    def as_text(self, reason: str = "") -> Decision:
        notices = (f"{self.name} is kept as text, because {reason}",) if reason else ()
        return Decision(trimmed(self.cell), trimmed(self.cell), notices=notices)

    def undecided(self, reason: str) -> Decision:
        return replace(self.as_text(reason), assumption=None, comment="Text, in an undecided format")


@dataclass(frozen=True)
class _Clues:
    """What may settle a column that can be read in two ways."""

    settings: Mapping[str, str | None]
    shown: Mapping[str, str | None]
    """By the file's other columns."""
    has_dotted_dates: bool


def decide(names: Sequence[str], surveys: Mapping[int, Survey], options: FileOptions, grid: Grid) -> list[Decision]:
    clues = _Clues(
        {setting: getattr(options, setting) for setting in _CHOICES},
        {setting: _shown_by(surveys.values(), setting) for setting in _CHOICES},
        any(found["has_dotted_dates"] for found in surveys.values()),
    )
    columns = (_Column(name, place, surveys.get(place, {})) for place, name in enumerate(names))
    texts = {name for each in options.text_columns for name in names_from([each], "")}
    return [
        column.as_text() if column.name in texts else _with_examples(_decide(column, clues, grid), column)
        for column in columns
    ]


def _with_examples(decision: Decision, column: _Column) -> Decision:
    values = {value[:40] for value in column.found.values() if isinstance(value, str)}
    return replace(decision, examples=tuple(v for v in sorted(values) if any(v in text for text in decision.notices)))


def _fitting(found: Survey) -> list[Reading]:
    return [reading for reading in found["readings"] if 0 < found["values"] == found[reading.name]]


def _shown_by(surveys: Collection[Survey], setting: str) -> str | None:
    fits = (
        [reading.setting[1] for reading in _fitting(found) if reading.setting and reading.setting[0] == setting]
        for found in surveys
        if not found["may_lead_with_year"]
    )
    shown = {values[0] for values in fits if len(values) == 1}
    return shown.pop() if len(shown) == 1 else None


def _decide(column: _Column, clues: _Clues, grid: Grid) -> Decision:
    found = column.found
    if not found.get("values") or found["is_all_infinite"]:  # With no number beside it, INF is a word.
        return Decision(trimmed(column.cell))
    if not (fitting := _fitting(found)):
        return column.as_text(_why_unfit(found))
    if found["may_lead_with_year"] and ("date_order", clues.settings["date_order"]) not in [r.setting for r in fitting]:
        return column.undecided(
            f"{found['example']} may begin or end with its year. If it ends with it, set date_order to "
            f"{' or '.join(r.setting[1] for r in fitting if r.setting)}. Otherwise save the years with four digits."
        )
    if grid.is_typed and fitting[0].kind == "number" and _is_stored_code(found):
        return replace(column.as_text(f"the file stores '{found['example'][:40]}' as text."), assumption=None)
    if fitting[-1].name == "month" and (fitting[0].name == "month" or found["distinct_months"] > 2):  # Or 9.2025.
        return _as_month(column, fitting[-1], grid)
    if fitting[0].kind == "duration":
        return _as_duration(column, fitting)
    if fitting[0].kind == "number" and _is_numbering(column):
        return column.as_text(f"{found['ends_in_zero']} looks like a version. For a number, cast it to DOUBLE.")
    reading, guesses = fitting[0], list[str]()
    if len(fitting) > 1 and reading.setting and (example := found[setting := reading.setting[0]]):
        chosen = clues.settings[setting] or clues.shown[setting]
        if not chosen and setting == "decimal_mark" and grid.delimiter in (",", " "):
            chosen = "."  # Where a comma marks decimals, files are saved with semicolons.
        if not chosen:
            return column.undecided(f"{example} can be read in two ways. Set {setting} to {_CHOICES[setting]}.")
        reading = next(each for each in fitting if each.setting == (setting, chosen))
        if setting == "decimal_mark" and not clues.settings[setting]:
            guesses = _guessed_mark(column, chosen, clues)
    if reading.kind != "number":
        return _as_other(column, reading, _remarks(column, reading, grid))
    number = _as_number(column, reading, grid, (*guesses, *_remarks(column, reading, grid)))
    # A 1.10 may come after the sample.
    return replace(number, assumption=None) if column.ends_in(_NUMBERINGS) and found["point_decimals"] else number


def _why_unfit(found: Survey) -> str:
    """Nothing, for a column that is plainly words or codes."""
    nearest = max(found["readings"], key=lambda reading: found[reading.name])
    misfit, most = found[f"not_{nearest.name}"], found["values"] * _MOSTLY
    is_mostly = found[nearest.name] >= most or found[f"{nearest.name}_rows"] >= found["rows"] * _MOSTLY
    if misfit and is_mostly and not misfit.isdigit():
        return f"'{misfit[:40]}' is no {nearest.kind} like the others."
    if misfit and found["date_shaped"] >= most:
        return f"dates such as '{misfit[:40]}' are in no known format. Save them as 2026-03-25."
    return ""


def _is_stored_code(found: Survey) -> bool:
    """Digits stored as text are an id or a version, unless each has as many decimals as the next, as prices do."""
    are_amounts = 0 < found["fewest_decimals"] == found["point_decimals"] if found["point"] else True
    return bool(found["is_bare_digits"]) and not found["has_stored_numbers"] and not are_amounts


def _is_numbering(column: _Column) -> bool:
    """Whether 1.10 comes after 1.9, and is not 1.1."""
    found = column.found
    is_uneven = found["fewest_decimals"] != found["point_decimals"]
    is_telling = column.ends_in(_NUMBERINGS) or is_key_name(column.name) or (is_uneven and found["counts_past_nine"])
    return bool(found["ends_in_zero"] and found["is_bare_digits"] and is_telling)


def _guessed_mark(column: _Column, chosen: str, clues: _Clues) -> list[str]:
    """1.250 as a little over one needs no remark, unless it is money or the dates are written the German way."""
    example = column.found["decimal_mark"]
    is_money = any(unit not in ("", "%") for unit in column.found["currencies"])
    is_german = clues.has_dotted_dates and not clues.shown["decimal_mark"]
    if chosen == "." and "." in example and not is_money and not is_german:
        return []
    mark, role = "point" if "." in example else "comma", "decimals" if chosen in example else "thousands"
    return [f"In {column.name}, the {mark} of {example} was read as marking {role}. If it does not, set decimal_mark."]


def _remarks(column: _Column, reading: Reading, grid: Grid) -> tuple[str, ...]:
    found, remarks = column.found, []
    if found["blank"]:
        remarks.append(f"values such as {found['blank']!r} were read as empty.")
    if reading.kind == "date" and found["short_year"]:
        remarks.append(
            f"the year of dates such as {found['short_year']} was taken to come last, and to lie between 1969 and "
            "2068. If it does not, save the years with four digits."
        )
    if reading.kind == "number" and found["ends_in_zero"] and found["fewest_decimals"] == 1 and found["is_bare_digits"]:
        remarks.append(f"{found['ends_in_zero']} was read as a number. If its last zero counts, set text_columns.")
    if reading.name == "month" and found["short_month"]:
        remarks.append(f"{found['short_month']} was read as a month and a year. If it is a day, set text_columns.")
    if reading.name == "zoned" and found["offset"]:
        remarks.append(
            f"times such as {found['offset']} were put in UTC, which may move them to another day. For a place's own "
            f"days, set time_zone, or ask for its zone: {column.name} AT TIME ZONE 'America/New_York'."
        )
    if reading.kind == "number" and grid.is_typed and found["written"]:
        remarks.append(f"text such as '{found['written'][:40]}' was read as a number.")
    if reading.kind == "number" and column.place in grid.fractions:
        remarks.append("percentages are fractions, as the workbook stores them: 12% is 0.12.")
    return tuple(f"In {column.name}, {remark}" for remark in remarks)


def _as_number(column: _Column, reading: Reading, grid: Grid, notices: tuple[str, ...]) -> Decision:
    found, cell = column.found, column.cell
    digits, decimals = found[f"{reading.name}_digits"], found[f"{reading.name}_decimals"]
    units = sorted(filter(None, found["currencies"]))
    if len({tuple(word[:3] for word in unit.lower().split()) for unit in units}) > 1:  # One euro, two Euros.
        return column.as_text(f"it mixes {' and '.join(units)}.")
    if units == ["%"] and len(found["currencies"]) > 1:
        return column.as_text("it mixes % and plain numbers.")
    if digits > _MOST_DIGITS and not decimals:  # So long a number is a code.
        return column.as_text(f"it has more than {_MOST_DIGITS} digits." if found["has_stored_numbers"] else "")
    if not decimals:
        kind, test = "BIGINT", f"try_cast({cell} AS BIGINT)::VARCHAR = {cell}"
    elif decimals <= _MOST_DECIMALS:
        room = _MOST_DIGITS if digits + decimals <= _MOST_DIGITS else 38
        pattern = rf"-?(?:0|[1-9]\d{{0,{room - decimals - 1}}})(?:\.\d{{1,{decimals}}})?"
        kind, test = f"DECIMAL({room}, {decimals})", f"regexp_full_match({cell}, '{pattern}')"
    else:
        kind, test = "DOUBLE", rf"regexp_full_match({cell}, '-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?')"
    is_number = f"cells.{grid.is_number(column.place)}" if grid.is_typed else ""
    is_plain = found["is_plain"] and found["is_tidy"] and reading.name == "point"
    if grid.is_typed:
        is_plain, test = is_plain and not found["written"], f"{is_number} AND {test}"
    comment = f"In {units[0].replace('%', 'percent')}" if units else ""
    if column.place in grid.fractions and not units:
        comment = "A fraction: 0.12 is 12%"
    if is_plain:
        return Decision(f"CAST({cell} AS {kind})", _assuming(test, cell, kind), comment, notices)
    return Decision(f"CAST({reading.of(trimmed(cell), is_number)} AS {kind})", None, comment, notices)


def _as_month(column: _Column, reading: Reading, grid: Grid) -> Decision:
    """2026-03 sorts rightly as text, 1/2026 may number an invoice, and Mar 01 and Mar 02 are days."""
    found = column.found
    are_days = found["short_month"] and found["distinct_years"] > found["distinct_months"]
    if found["sorts_as_text"] or are_days or is_key_name(column.name):
        return Decision(trimmed(column.cell))
    return _as_other(column, reading, _remarks(column, reading, grid))


def _as_duration(column: _Column, fitting: Sequence[Reading]) -> Decision:
    """09:30 is as likely a time of day, which sorts rightly as text, and 5m may be metres or months."""
    found = column.found
    is_doubtful = found["has_one_letter"] or (found["may_be_clock"] and not found["is_short"])
    if is_doubtful and not column.ends_in(_LENGTHS):
        return Decision(trimmed(column.cell))
    reading, notices = fitting[0] if found["has_seconds"] else fitting[-1], list[str]()
    if found["two_parts"] and not found["has_seconds"]:
        advice = "If it is minutes and seconds, divide by 60. If it is no time, set text_columns."
        notices.append(f"In {column.name}, {found['two_parts']} was read as hours and minutes. {advice}")
    return Decision(reading.parsed(trimmed(column.cell)), None, _DURATION, tuple(notices))


def _as_other(column: _Column, reading: Reading, notices: tuple[str, ...]) -> Decision:
    found, cell = column.found, column.cell
    kinds = {"truth": "BOOLEAN", "zoned": "TIMESTAMPTZ", "clock": "TIME"}
    kind = kinds.get(reading.name) or ("TIMESTAMP" if found[f"{reading.name}_has_time"] else "DATE")
    tests = {
        "BOOLEAN": f"lower({cell}) IN ('true', 'false')",
        "DATE": f"{cell} LIKE '____-__-__'",
        "TIMESTAMP": f"{cell} LIKE '____-__-_____:__:__'",
        "TIMESTAMPTZ": f"{cell} LIKE '____-__-_____:__:__%' AND ({cell} LIKE '%Z' OR rtrim({cell}, '0:') LIKE '%+')",
    }
    is_plain = found["is_tidy"] and (found["is_plain"] or kind == "BOOLEAN")
    assumption = _assuming(tests[kind], cell, kind) if is_plain else None
    return Decision(
        f"CAST({reading.parsed(trimmed(cell))} AS {kind})", assumption, _PERIODS.get(reading.name, ""), notices
    )


def _assuming(test: str, cell: str, kind: str) -> str:
    return f"CASE WHEN {test} THEN CAST({cell} AS {kind}) WHEN {cell} IS NOT NULL THEN error('{MISFIT}') END"
