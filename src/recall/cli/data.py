"""`recall sql` and `recall schema`."""

import sys
from argparse import Namespace

from recall.cli.opening import open_recall
from recall.cli.output import show, show_json, show_table, show_warnings
from recall.cli.render import in_bytes, show_result
from recall.core.errors import RecallError
from recall.core.queries import Result
from recall.core.schema import Column, Schema, Table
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
    scanned = "" if result.bytes_scanned is None else f", {in_bytes(result.bytes_scanned)} scanned"
    show(counted(len(result.rows), "row") + scanned, "dim", stderr=True)
    show_warnings((warning.message for warning in result.warnings), stderr=True)


def schema(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        every = recall.wiring.deps().every
        schemas = {each.name: each.database.shown_schema() for each in every if not each.failure}
    show_warnings((f"{each.name}: {each.failure}" for each in every if each.failure), stderr=True)
    if arguments.table:
        names = [table.sql_name for live in schemas.values() for table in live.tables]
        if not (schemas := {name: live for name, live in schemas.items() if live.table(arguments.table)}):
            hint = did_you_mean(arguments.table, names) or "`recall schema` lists the tables."
            raise RecallError("unknown_table", f"There is no table {arguments.table}.", hint)
    shown = {name: (arguments.table and live.table(arguments.table)) or live for name, live in schemas.items()}
    if arguments.json:
        show_json({"databases": shown} if every[1:] else next(iter(shown.values())))
    for name, each in shown.items():
        if not arguments.json:
            _show(each, name if every[1:] else "")
        tables = [each] if isinstance(each, Table) else each.tables
        show_warnings(dict.fromkeys(text for table in tables for text in table.notices), stderr=True)


def _show(shown: Schema | Table, database: str) -> None:
    if database:
        show(f"\nDatabase {database}", "bold")
    if isinstance(shown, Table):
        show(f"{shown.sql_name} ({shown.kind}) {shown.comment}".strip(), "bold")
        show_table(["column", "type", "notes"], ([c.sql_name, c.type, _remarks(c, shown)] for c in shown.columns))
    else:
        rows = ([t.sql_name, t.kind, ", ".join(column.sql_name for column in t.columns)] for t in shown.tables)
        show_table(["table", "kind", "columns"], rows)


def _remarks(column: Column, table: Table) -> str:
    keys = [key for key in table.foreign_keys if column.name in key.columns]
    remarks = [
        "primary key" if column.name in table.primary_key else "" if column.nullable else "not null",
        *(f"{'seems to refer' if key.is_inferred else 'refers'} to {key.table}" for key in keys),
        f"one of {', '.join(column.choices)}" if column.choices else "",
        column.comment,
    ]
    return "; ".join(filter(None, remarks))
