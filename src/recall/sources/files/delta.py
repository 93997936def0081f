"""A Delta Lake table: the Parquet files that its log still counts, since replaced ones stay in its folder.

It follows the protocol at https://github.com/delta-io/delta/blob/master/PROTOCOL.md.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from recall.core.dialect import quote_name, quoted
from recall.sources.duckdb import Connection, literal_path
from recall.sources.files.names import names_from
from recall.sources.files.options import bad_data

DELTA_LOG = "_delta_log"
_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(r"(\d{20})\.checkpoint(?:\.\d+\.(\d+))?\.parquet")
# A table that merely allows deletion vectors is read, and a file that has one is refused.
_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck"}
_TYPES = {"string": "VARCHAR", "long": "BIGINT", "short": "SMALLINT", "byte": "TINYINT", "timestamp_ntz": "TIMESTAMP"}
_SAME_TYPES = re.compile(r"integer|float|double|boolean|date|timestamp|decimal\(\d+, ?\d+\)")
_EXPORT = "Write it out as plain Parquet, and open that."

_Action = Mapping[str, Any]


def delta_query(connection: Connection, folder: Path) -> tuple[str, list[str]]:
    """Its SQL, and the files that this reads. Raises `bad_database`."""
    try:
        metadata, files = _latest(connection, folder)
        return _query(connection, metadata, files), list(files)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise bad_data(folder, f"its Delta Lake log is broken ({error!r})", "Copy the whole folder again.") from error


def _latest(connection: Connection, folder: Path) -> tuple[_Action, dict[str, _Action]]:
    state: dict[str, _Action] = {}
    added: dict[str, _Action] = {}
    for actions in _versions(connection, folder):
        for path in [each["remove"]["path"] for each in actions if each.get("remove")]:
            added.pop(unquote(path), None)
        added |= {unquote(each["add"]["path"]): each["add"] for each in actions if each.get("add")}
        state |= {key: each[key] for each in actions for key in ("metaData", "protocol") if each.get(key)}
    if unknown := set(state["protocol"].get("readerFeatures") or ()) - _FEATURES:
        raise bad_data(folder, f"it is a Delta Lake table that needs {', '.join(sorted(unknown))}", _EXPORT)
    if any(each.get("deletionVector") for each in added.values()):
        hint = f"Run REORG TABLE ... APPLY (PURGE) on it. Or: {_EXPORT}"
        raise bad_data(folder, "it is a Delta Lake table whose deleted rows are marked in deletion vectors", hint)
    for name in added:
        if not (folder / name).resolve().is_relative_to(folder.resolve()) or not (folder / name).is_file():
            raise bad_data(folder, f"its Delta Lake log names {name[:200]}, which is not in the folder", _EXPORT)
    return state["metaData"], {str((folder / name).resolve()): each for name, each in added.items()}


def _versions(connection: Connection, folder: Path) -> Iterator[list[_Action]]:
    """The actions of the latest whole checkpoint, if there is one, and then those of each later commit."""
    names = sorted(path.name for path in (folder / DELTA_LOG).iterdir())
    commits = {int(found[1]): found[0] for found in map(_COMMIT.fullmatch, names) if found}
    parts = [found for found in map(_CHECKPOINT.fullmatch, names) if found]
    whole = [each for each in parts if sum(other.groups() == each.groups() for other in parts) == int(each[2] or 1)]
    start = 0
    if whole:
        paths = [literal_path(folder / DELTA_LOG / each[0]) for each in whole if each.groups() == whole[-1].groups()]
        rows = connection.execute("SELECT to_json(t) FROM read_parquet(?, hive_partitioning = false) AS t", [paths])
        actions = [json.loads(row) for (row,) in rows.fetchall()]
        if not any(each.get("sidecar") for each in actions):
            start = int(whole[-1][1]) + 1
            yield actions
    for version in range(start, max(commits, default=0) + 1):
        if version not in commits:
            raise bad_data(
                folder, f"its Delta Lake log lacks version {version}", f"Copy the whole folder. Or: {_EXPORT}"
            )
        lines = (folder / DELTA_LOG / commits[version]).read_bytes().splitlines()
        yield [json.loads(line) for line in lines if line.strip()]


def _query(connection: Connection, metadata: _Action, files: Mapping[str, _Action]) -> str:
    fields, partitions = json.loads(metadata["schemaString"])["fields"], metadata["partitionColumns"]
    paths = ", ".join(quoted(literal_path(Path(path))) for path in files)
    reader = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = false, filename = '_delta_file')"
    stored = {each[0] for each in connection.execute(f"FROM {reader} LIMIT 0").description or ()} if files else set()
    outputs = []
    for field, name in zip(fields, names_from([each["name"] for each in fields], "column"), strict=True):
        own = (field.get("metadata") or {}).get("delta.columnMapping.physicalName", field["name"])
        kind = str(field["type"])
        kind = kind if _SAME_TYPES.fullmatch(kind) else _TYPES.get(kind, "VARCHAR")
        value = quote_name(own) if own in stored else f"CAST(NULL AS {kind})"
        if field["name"] in partitions and files:  # Only the log has these values.
            values = ", ".join(
                f"{quoted(path)}: {quoted(add['partitionValues'].get(own) or '')}" for path, add in files.items()
            )
            value = f"CAST(nullif(MAP {{{values}}}[_delta_file], '') AS {kind})"
        outputs.append(f"{value} AS {quote_name(name)}")
    return f"SELECT {', '.join(outputs)} {f'FROM {reader}' if files else 'WHERE false'}"
