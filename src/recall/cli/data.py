"""`recall sql` and `recall schema`."""

import sys
from argparse import Namespace

from recall.cli.opening import open_recall
from recall.cli.output import show, show_json, show_table, show_warnings
from recall.cli.render import show_result
from recall.core.errors import RecallError
from recall.core.queries import Result
from recall.core.schema import Column, Table
from recall.core.words import counted
from recall.sql.names import did_you_mean
from recall.sql.parse import MAX_SQL_LENGTH


def sql_argument(text: str) -> str:
    return sys.stdin.read(MAX_SQL_LENGTH + 1) if text == "-" else text


def sql(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        result = recall.query(sql_argument(arguments.sql))
    show_rows(result, as_json=arguments.json)


def show_rows(result: Result, *, as_json: bool) -> None:
    if as_json:
        show_json(result)
        return
    show_result(result)
    scanned = "" if result.bytes_scanned is None else f", {counted(result.bytes_scanned, 'byte')} scanned"
    show(counted(len(result.rows), "row") + scanned, "dim", stderr=True)
    show_warnings((warning.message for warning in result.warnings), stderr=True)


def schema(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        live = recall.schema()
    table = live.table(arguments.table) if arguments.table else None
    if arguments.table and table is None:
        hint = did_you_mean(arguments.table, (t.sql_name for t in live.tables)) or "`recall schema` lists the tables."
        raise RecallError("unknown_table", f"There is no table {arguments.table}.", hint)
    if arguments.json:
        show_json(table or live)
    elif table:
        show(f"{table.sql_name} ({table.kind}) {table.comment}".strip(), "bold")
        show_table(["column", "type", "notes"], ([c.sql_name, c.type, _remarks(c, table)] for c in table.columns))
    else:
        rows = ([t.sql_name, t.kind, ", ".join(column.sql_name for column in t.columns)] for t in live.tables)
        show_table(["table", "kind", "columns"], rows)
    show_warnings(dict.fromkeys(text for t in ([table] if table else live.tables) for text in t.notices), stderr=True)


def _remarks(column: Column, table: Table) -> str:
    keys = [key for key in table.foreign_keys if column.name in key.columns]
    remarks = [
        "primary key" if column.name in table.primary_key else "" if column.nullable else "not null",
        *(f"{'seems to refer' if key.is_inferred else 'refers'} to {key.table}" for key in keys),
        f"one of {', '.join(column.choices)}" if column.choices else "",
        column.comment,
    ]
    return "; ".join(filter(None, remarks))
