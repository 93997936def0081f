"""The Formula 1 sample's schema and rows, and the files that go with them."""

from collections.abc import Mapping
from pathlib import Path

from recall.demo.f1.archive import bad_archive, read_records
from recall.demo.f1.tables import FILES_NEEDED, Row, build_tables

KNOWLEDGE_FOLDER = Path(__file__).with_name("knowledge")
GOLDEN_FILE = Path(__file__).with_name("golden.yaml")
CREDIT = "The Formula 1 data is adapted from F1DB (https://github.com/f1db/f1db), licensed under CC BY 4.0."
SUGGESTIONS = (
    "Who won the most races in 2019?",
    "Show me constructor standings for 2020",
    "Which team had the fastest lap in Monaco 2019?",
)

# The tables disagree on names and types on purpose, as real ones do. The knowledge folder explains each quirk.
SCHEMA: str = """
CREATE TABLE race_wins (
    race_name text, date text, circuit text,
    driver_name text, driver_tag text, team text,
    laps integer, time text
);
CREATE TABLE race_results (
    year integer, round integer, race_name text,
    position text, driver_no integer, driver_name text, team text,
    grid text, laps integer, time text, points numeric(6,2), reason_retired text
);
CREATE TABLE fastest_laps (
    year integer, round integer, race_name text,
    driver_name text, driver_tag text, team text,
    lap integer, lap_time text
);
CREATE TABLE drivers_championship (
    year integer, position text,
    driver_name text, driver_tag text, nationality text, team text,
    points numeric(6,2)
);
CREATE TABLE constructors_championship (
    season integer, position integer,
    team text, engine text,
    points numeric(6,2)
);
"""


def f1_rows(archive: Path) -> Mapping[str, list[Row]]:
    """Each table's rows, with columns in the order of `SCHEMA`. Raises `bad_file`."""
    files = read_records(archive, FILES_NEEDED)
    try:
        return build_tables(files)
    except KeyError as error:
        raise bad_archive(archive, f"is not F1DB's archive: it lacks {error}") from error
    except ValueError as error:
        raise bad_archive(archive, f"is not F1DB's archive: {error}") from error
    except (IndexError, ArithmeticError) as error:
        raise bad_archive(archive, "is not F1DB's archive: a record is missing or malformed") from error
