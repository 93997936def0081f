"""What only a prompt needs to know of a table: the paths inside its nested columns, and the range of its dates."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

from recall.core.errors import RecallError
from recall.core.queries import Cancellation, Limits, Row
from recall.core.schema import Column, ColumnOutline, DateRange, InnerPath, Schema, Table
from recall.database.capped import CappedSource
from recall.database.json_paths import LONGEST_DOCUMENT, json_paths
from recall.sql.guard import Policy, check_query

_SECONDS = 2
_FRESH_SECONDS, _USABLE_SECONDS = 60, 600
_FIRST_ROWS = 5000
_SHORT_DOCUMENT, _SHORT_DOCUMENTS, _LONG_DOCUMENTS = 2000, 1000, 20
# About two passes over 75,000 rows. A larger table needs an index.
_RANGE_COST, _RANGE_SECONDS = 1500, 0.3
_PEEKED_VALUES = 20
_NESTED_TYPE = re.compile(r"^(?:jsonb?|hstore|struct|row|map|array|variant|object)\b|\]$", re.IGNORECASE)
_DOCUMENT = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\]\[{"\d-])')
# In this form, the order of the text is the order of time.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d[\d:.]{0,16}(?:Z| UTC| ?[+-][\d:]{2,8})?)?|-?infinity")

Outline = Mapping[str, ColumnOutline]


@dataclass(frozen=True)
class Subject:
    """A table, with what its ordinary sample showed."""

    table: Table
    masked: frozenset[str]
    texts: Mapping[str, Sequence[str]]


class Outlines:
    """Holds for one version of the schema. A table is read in full only where its plan is cheap."""

    def __init__(self, source: CappedSource, schema: Schema, policy: Policy) -> None:
        self._source = source
        self._schema = schema
        self._policy = policy
        self._known: dict[str, tuple[float, Outline]] = {}

    def within_budget(self, subjects: Sequence[Subject]) -> dict[str, Outline]:
        """In their order, for as long as there is time. After that an older outline keeps the prompt as it was."""
        deadline, outlines = time.monotonic() + _SECONDS, {}
        for subject in subjects:
            name, now = subject.table.sql_name, time.monotonic()
            taken_at, outline = self._known.get(name, (-inf, {}))
            if now - taken_at >= _FRESH_SECONDS and now < deadline:
                taken_at, outline = self._known[name] = now, self._outline(subject, deadline)
            if now - taken_at < _USABLE_SECONDS:
                outlines[name] = outline
        return outlines

    def _outline(self, subject: Subject, deadline: float) -> Outline:
        def holds(column: Column, form: re.Pattern[str]) -> bool:
            texts = subject.texts.get(column.name, ())[:_PEEKED_VALUES]
            return sum(form.match(text) is not None for text in texts) * 2 > len(texts)

        table = subject.table
        columns = [column for column in table.columns if column.name not in subject.masked]
        outline = self._dates(table, [c for c in columns if c.kind == "time" or holds(c, _ISO_DATE)], deadline)
        for column in columns:
            if (
                _NESTED_TYPE.search(column.type) or holds(column, _DOCUMENT)
            ) and time.monotonic() < deadline + _SECONDS:
                outline[column.name] = ColumnOutline(paths=self._paths(table, column))
        return outline

    def _dates(self, table: Table, columns: Sequence[Column], deadline: float) -> dict[str, ColumnOutline]:
        try:
            rows = self._source.sample(table, columns, Limits(_FIRST_ROWS, _SECONDS, 0)) if columns else []
        except RecallError:
            return {}
        outline = {}
        for column, cells in zip(columns, zip(*rows, strict=True), strict=False):
            values = set(filter(None, cells))
            if not all(map(_ISO_DATE.fullmatch, values)):
                # Text in a date column may be anything, and has its example from the ordinary sample.
                if column.kind == "time" and not self._schema.sql_dialect.keeps_dates_as_text:
                    outline[column.name] = ColumnOutline(example=min(values))
                continue
            sampled = DateRange(min(values), max(values), is_whole=len(rows) < _FIRST_ROWS) if values else None
            may_look = len(rows) == _FIRST_ROWS and time.monotonic() < deadline
            outline[column.name] = ColumnOutline(dates=(may_look and self._whole_range(table, column)) or sampled)
        return outline

    def _whole_range(self, table: Table, column: Column) -> DateRange | None:
        dialect = self._schema.sql_dialect
        # SQLite uses an index only for a min or a max that stands alone.
        ends = (
            f"(SELECT {dialect.as_text(f'{end}({column.sql_name})')} FROM {table.sql_name})" for end in ("min", "max")
        )
        for earliest, latest in self._run(f"SELECT {', '.join(ends)}", Limits(1, _RANGE_SECONDS, _RANGE_COST)):
            if _ISO_DATE.fullmatch(earliest or "") and _ISO_DATE.fullmatch(latest or ""):
                return DateRange(earliest, latest, is_whole=True)
        return None

    def _paths(self, table: Table, column: Column) -> tuple[InnerPath, ...]:
        def is_listed(key: str) -> bool:
            return bool(self._policy.always_masked(replace(table, columns=(replace(column, name=key),))))

        texts = self._documents(table, column, 0, _SHORT_DOCUMENT, _SHORT_DOCUMENTS)
        whole = [text for text in texts if len(text) < _SHORT_DOCUMENT]
        if len(whole) < len(texts):
            whole += self._documents(table, column, _SHORT_DOCUMENT, LONGEST_DOCUMENT, _LONG_DOCUMENTS)
        return json_paths(
            whole, is_listed, masks=self._policy.mask and column.name not in self._policy.never_masked(table)
        )

    def _documents(self, table: Table, column: Column, shortest: int, cut_at: int, most: int) -> list[str]:
        dialect, name = self._schema.sql_dialect, column.sql_name
        text = dialect.as_json.format(name) if _NESTED_TYPE.search(column.type) else dialect.as_text(name)
        first_rows = f"(SELECT {name} FROM {table.sql_name} LIMIT {_FIRST_ROWS}) AS first_rows"
        test = f"length({text}) >= {shortest}" if shortest else f"{name} IS NOT NULL"
        sql = f"SELECT substr({text}, 1, {cut_at}) FROM {first_rows} WHERE {test} LIMIT {most}"
        return [text for (text,) in self._run(sql, Limits(most, _SECONDS, inf)) if text and text != "null"]

    def _run(self, sql: str, limits: Limits) -> list[Row]:
        """No rows if it is too costly or fails: a prompt can do without. Masked columns are never named."""
        try:
            query = check_query(sql, self._schema, Policy(mask=False), lambda _: ())
            return self._source.run_unasked(query, limits, Cancellation()).rows
        except RecallError:
            return []
