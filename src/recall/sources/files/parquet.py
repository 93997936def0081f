"""Parquet files, which are queried where they lie. The parts of one data set make one table."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from recall.core.dialect import quote_name, quoted
from recall.sources.duckdb import Connection, literal_path
from recall.sources.files.names import names_from

_PARTITION = re.compile(r"([^=]+)=(.*)")
_NUMBERED_PART = re.compile(r"part[-.]\d|data_\d+\.")
_GENERATED_NAME = re.compile(r"(?:part|data)(?![a-z])|[\da-f]{8}|\d")
_NO_VALUE = ("NULL", "__HIVE_DEFAULT_PARTITION__")


def is_parquet(file: Path) -> bool:
    return file.suffix.lower() == ".parquet"


def data_set_of(file: Path, named: Collection[Path]) -> Path:
    """The path that its table is named after, which is its own unless it is a part. `named` are the user's paths."""
    if not is_parquet(file) or file in named:
        return file
    root = file.parent
    while _PARTITION.fullmatch(root.name) and root not in named:
        root = root.parent
    if is_parquet(root):
        return root
    if root == file.parent and not _NUMBERED_PART.match(file.name):
        return file
    if _GENERATED_NAME.match(file.name):
        return root.parent / f"{root.name}.parquet"
    # Each partition may hold a file of several tables: year=2024/orders.parquet, year=2024/refunds.parquet.
    return root / f"{re.split(r'[-_.]?[0-9]|[.]', file.name)[0]}.parquet"


def parquet_query(connection: Connection, parts: Sequence[Path], *, is_data_set: bool) -> str:
    paths = ", ".join(quoted(literal_path(part)) for part in parts)
    partitions = _partition_types(parts) if is_data_set else ""
    hive = f"true, hive_types = {{{partitions}}}" if partitions else "false"
    reader = f"read_parquet([{paths}], union_by_name = {is_data_set}, hive_partitioning = {hive})"
    headers = [column[0] for column in connection.execute(f"FROM {reader} LIMIT 0").description or ()]
    return f"SELECT * FROM {reader} AS stored({', '.join(map(quote_name, names_from(headers, 'column')))})"


def _partition_types(parts: Sequence[Path]) -> str:
    """Decided here, so that zip=01067 keeps its zero."""
    values: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for found in filter(None, map(_PARTITION.fullmatch, part.parent.parts)):
            values[found[1]].add(found[2])

    def kind(own: set[str]) -> str:
        for name, pattern in (("BIGINT", r"0|-?[1-9]\d{0,17}"), ("DATE", r"\d{4}-\d\d-\d\d")):
            if all(re.fullmatch(pattern, value) or value in _NO_VALUE for value in own):
                return name
        return "VARCHAR"

    return ", ".join(f"{quoted(key)}: '{kind(own)}'" for key, own in values.items())
