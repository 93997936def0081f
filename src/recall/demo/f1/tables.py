"""Turns F1DB's records into the rows of the five tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from recall.demo.f1.archive import Record

Row = tuple[object, ...]
Files = Mapping[str, list[Record]]

# The archive also has part of the season after, which was not over at the pinned commit.
SEASONS = range(1950, 2026)
FILES_NEEDED = re.compile(
    r"(?:circuits|constructors|countries|drivers|engine-manufacturers|grands-prix)/[^/]+"
    r"|seasons/\d{4}/(?:driver-standings|constructor-standings|races/[^/]+/(?:race|race-results|fastest-laps))"
)

_RACE_FILE = re.compile(r"(seasons/(\d{4})/races/[^/]+)/race")
# strftime's %b would follow the user's locale.
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class _Race:
    year: int
    round: int
    name: str
    day: date
    circuit: str
    results: list[Record]
    fastest_laps: list[Record]


def build_tables(files: Files) -> dict[str, list[Row]]:
    """Raises LookupError, ValueError or ArithmeticError if the records are not laid out as F1DB's are."""
    races = sorted(_races(files), key=lambda race: (race.year, race.round))
    if missing := set(SEASONS) - {race.year for race in races if race.results}:
        raise ValueError(f"it has no race results for {min(missing)}")
    return {
        "race_wins": list(_race_wins(files, races)),
        "race_results": list(_race_results(files, races)),
        "fastest_laps": list(_fastest_laps(files, races)),
        "drivers_championship": list(_drivers_championship(files, races)),
        "constructors_championship": list(_constructors_championship(files)),
    }


def _races(files: Files) -> Iterator[_Race]:
    for name, records in files.items():
        if (path := _RACE_FILE.fullmatch(name)) and int(path[2]) in SEASONS:
            race = records[0]
            yield _Race(
                year=int(path[2]),
                round=int(race["round"]),
                name=_name(files, "grands-prix", race["grandPrixId"]),
                day=date.fromisoformat(race["date"]),
                circuit=_name(files, "circuits", race["circuitId"]),
                results=files.get(f"{path[1]}/race-results", []),
                fastest_laps=files.get(f"{path[1]}/fastest-laps", []),
            )


def _race_wins(files: Files, races: Sequence[_Race]) -> Iterator[Row]:
    for race in races:
        day = f"{race.day.day:02} {_MONTHS[race.day.month - 1]} {race.day.year}"
        for win in _firsts(race.results):
            driver, team = _name_and_tag(files, win), _team(files, win)
            yield race.name, day, race.circuit, *driver, team, _integer(win, "laps"), win.get("time")


def _race_results(files: Files, races: Sequence[_Race]) -> Iterator[Row]:
    for race in races:
        for result in race.results:
            yield (
                race.year,
                race.round,
                race.name,
                result["position"],
                _integer(result, "driverNumber"),
                _name(files, "drivers", result["driverId"]),
                _team(files, result),
                result.get("gridPosition"),
                _integer(result, "laps"),
                result.get("time"),
                _points(result),
                result.get("reasonRetired"),
            )


def _fastest_laps(files: Files, races: Sequence[_Race]) -> Iterator[Row]:
    for race in races:
        for lap in _firsts(race.fastest_laps):
            driver, team = _name_and_tag(files, lap), _team(files, lap)
            yield race.year, race.round, race.name, *driver, team, _integer(lap, "lap"), lap.get("time")


def _drivers_championship(files: Files, races: Sequence[_Race]) -> Iterator[Row]:
    entries: defaultdict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for race in races:
        for result in race.results:
            entries[race.year, result["driverId"]][_team(files, result)] += 1
    for year in SEASONS:
        for standing in files[f"seasons/{year}/driver-standings"]:
            driver = standing["driverId"]
            country = _name(files, "countries", files[f"drivers/{driver}"][0]["nationalityCountryId"])
            # The standings name no team. Of two with as many entries, this is the one that the driver began with.
            team = entries[year, driver].most_common(1)[0][0]
            yield year, standing["position"], *_name_and_tag(files, standing), country, team, _points(standing)


def _constructors_championship(files: Files) -> Iterator[Row]:
    for year in SEASONS:
        # There was no such championship before 1958.
        for standing in files.get(f"seasons/{year}/constructor-standings", []):
            # An excluded team has letters for a position.
            position = int(standing["position"]) if standing["position"].isdecimal() else None
            engine = _name(files, "engine-manufacturers", standing["engineManufacturerId"])
            yield year, position, _team(files, standing), engine, _points(standing)


def _firsts(records: Sequence[Record]) -> list[Record]:
    """Several, where drivers shared a car or set the same time."""
    return [record for record in records if record.get("position") == "1"]


def _name(files: Files, folder: str, key: str) -> str:
    return files[f"{folder}/{key}"][0]["name"]


def _name_and_tag(files: Files, record: Record) -> tuple[str, str]:
    driver = files[f"drivers/{record['driverId']}"][0]
    return driver["name"], driver["abbreviation"]


def _team(files: Files, record: Record) -> str:
    return _name(files, "constructors", record["constructorId"])


def _integer(record: Record, key: str) -> int | None:
    return int(record[key]) if key in record else None


def _points(record: Record) -> Decimal:
    return Decimal(record.get("points", 0))
