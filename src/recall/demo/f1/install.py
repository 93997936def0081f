"""The Formula 1 sample's rows."""

from collections.abc import Mapping
from pathlib import Path

from recall.demo.f1.archive import bad_archive, read_records
from recall.demo.f1.tables import FILES_NEEDED, Row, build_tables

CREDIT = "The Formula 1 data is adapted from F1DB (https://github.com/f1db/f1db), licensed under CC BY 4.0."
SUGGESTIONS = (
    "Who won the most races in 2019?",
    "Show me constructor standings for 2020",
    "Which team had the fastest lap in Monaco 2019?",
)


def f1_rows(archive: Path) -> Mapping[str, list[Row]]:
    """Each table's rows, with columns in the order of schema.sql. Raises `bad_file`."""
    files = read_records(archive, FILES_NEEDED)
    try:
        return build_tables(files)
    except KeyError as error:
        raise bad_archive(archive, f"is not F1DB's archive: it lacks {error}") from error
    except ValueError as error:
        raise bad_archive(archive, f"is not F1DB's archive: {error}") from error
    except (IndexError, ArithmeticError) as error:
        raise bad_archive(archive, "is not F1DB's archive: a record is missing or malformed") from error
