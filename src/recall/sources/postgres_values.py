"""Keeps PostgreSQL's own text for the values that Python's types would reject or bend."""

import json
import re
from decimal import Decimal
from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.types import TypeInfo
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

_TIME_TYPES = ("date", "time", "timetz", "timestamp", "timestamptz")
_RANGE_ELEMENTS = ("int4", "int8", "num", "date", "ts", "tstz")
_ARRAYS = """SELECT a.oid, coalesce(nullif(e.typbasetype, 0), e.oid) FROM pg_catalog.pg_type a
    JOIN pg_catalog.pg_type e ON e.typarray = a.oid WHERE a.oid = ANY(%s::oid[]) AND a.typdelim = ','"""
_CALENDAR_UNITS = re.compile(rb"mon|year")


class _TimeLoader(Loader):
    """`infinity`, years before 1 or after 9999, and intervals of months, which have no length in days."""

    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        standard = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert standard is not None
        self._standard = standard(oid, context)

    def load(self, data: Buffer) -> Any:
        text = bytes(data)
        try:
            return text.decode() if _CALENDAR_UNITS.search(text) else self._standard.load(data)
        except (psycopg.DataError, OverflowError):
            return text.decode()


def load_values_exactly(connection: psycopg.Connection[Any]) -> None:
    connection.adapters.register_loader("interval", _TimeLoader)
    for element in _RANGE_ELEMENTS:
        connection.adapters.register_loader(f"{element}range", TextLoader)
        connection.adapters.register_loader(f"{element}multirange", TextLoader)
    set_json_loads(lambda text: json.loads(text, parse_float=_json_number), connection)


def described_columns(cursor: psycopg.Cursor[Any]) -> tuple[list[str], list[str]]:
    """Their names and types. An unknown type, such as an enum, arrives as text. An array of one is made a list."""
    described, names = cursor.description or [], {}
    shown = [(column.type_code, column.type_display) for column in described]
    if unknown := [code for code, display in shown if display.isdigit()]:
        for oid, element in cursor.connection.execute(_ARRAYS, [unknown]):
            TypeInfo(f"type_{element}", element, oid).register(cursor)
            names[oid] = f"{known.name if (known := psycopg.adapters.types.get(element)) else 'text'}[]"
    types = [names.get(code, "text") if code in unknown else display for code, display in shown]
    return [column.name for column in described], types


def exact_rows(cursor: psycopg.Cursor[Any]) -> list[Any]:
    """The driver's own loaders are faster, and reject only rare dates."""
    try:
        return cursor.fetchall()
    except (psycopg.DataError, OverflowError):
        for name in _TIME_TYPES:
            cursor.adapters.register_loader(name, _TimeLoader)
        return cursor.fetchall()


def _json_number(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)
