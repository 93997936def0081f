"""What a person may have to decide about a file, and the limits on files."""

from dataclasses import dataclass, fields
from pathlib import Path

from recall.core.errors import RecallError

DELIMITED = (".csv", ".tsv", ".tab", ".psv", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
COMPRESSED = ".gz"
SUFFIXES = (*DELIMITED, *WORKBOOKS, *JSON, ".parquet", COMPRESSED)

MAX_FILES, MAX_COLUMNS, MAX_LINE_BYTES = 2000, 2000, 10_000_000
_MAX_BYTES = dict.fromkeys((*DELIMITED, ".jsonl", ".ndjson"), 50 * 10**9) | {".json": 2 * 10**9}
_MAX_BYTES |= dict.fromkeys(WORKBOOKS, 200 * 10**6)


@dataclass(frozen=True)
class FileOptions:
    date_order: str | None = None
    decimal_mark: str | None = None
    header_row: int = 0
    """Counted from 1. With 0, it is looked for."""
    encoding: str | None = None
    no_header: bool = False
    text_columns: tuple[str, ...] = ()
    total_rows: str | None = None
    is_one_of_many: bool = False
    """Whether `header_row` may have been meant for another file or sheet."""


FILE_SETTINGS = tuple(each.name for each in fields(FileOptions) if each.name != "is_one_of_many")


def bad_data(path: Path, problem: str, hint: str) -> RecallError:
    return RecallError("bad_database", f"{path.name}: {problem.rstrip('.')}.", hint)


def check_size(path: Path) -> None:
    limit = _MAX_BYTES.get(path.suffix.lower())
    if limit and path.stat().st_size > limit:
        raise bad_data(path, f"it is larger than {limit // 10**6:,} MB", "Save it as Parquet, or split it.")
