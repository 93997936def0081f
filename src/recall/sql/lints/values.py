"""Faults that turn on what a column holds."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from sqlglot import exp

from recall.core.dialect import quoted
from recall.core.schema import Column, Table
from recall.core.words import fold
from recall.sql.composing import cte_with_columns
from recall.sql.lints.base import Lint, Linted, span
from recall.sql.parse import Edit

_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?")
_MOST_PROBED, _MOST_LISTED = 20, 12
_NEAR, _SURELY_MEANT = 0.6, 0.85


def unknown_value(query: Linted) -> Iterator[Lint]:
    probed = 0
    for literal in query.statement.find_all(exp.Literal):
        test = literal.parent
        if not literal.is_string or not literal.name or not isinstance(test, exp.EQ | exp.NEQ | exp.In):
            continue
        subject = test.expression if test.this is literal else test.this
        folding = subject.key if isinstance(subject, exp.Lower | exp.Upper) else ""
        found = query.column(subject.this if folding else subject)
        if not found or found[1].kind != "text" or literal.name in found[1].choices:
            continue
        table, column, value = found[0].table, found[1], literal.name
        sample = query.probe.sample(table, column)
        sample = [getattr(each, folding)() for each in sample] if sample and folding else sample
        if sample is None or value in sample or (probed := probed + 1) > _MOST_PROBED:
            continue
        holds = f"{folding}({column.sql_name}) = {query.schema.sql_dialect.quoted(value)}"
        if query.probe.values(f"SELECT 1 FROM {table.sql_name} WHERE {holds} LIMIT 1") != []:
            continue
        likeness, nearest = _nearest(value, sample if folding else [*sample, *_alike(value, table, column, query)])
        is_exclusion = isinstance(test, exp.NEQ) or isinstance(test.parent, exp.Not)
        if is_exclusion and likeness < _NEAR:
            continue  # Leaving out what is not there yet does no harm.
        message = f"{table.sql_name}.{column.sql_name} never holds {quoted(value[:80])}."
        if likeness >= _NEAR:
            message += f" The nearest value is {quoted(nearest)}."
        elif 0 < len(sample) <= _MOST_LISTED:
            message += f" It holds {', '.join(map(quoted, sorted(sample)))}."
        # "Room 101" is very like "Room 102", and is another room.
        is_sure = likeness >= _SURELY_MEANT and re.findall(r"\d+", value) == re.findall(r"\d+", nearest)
        fix = (
            (Edit(literal.meta["start"], literal.meta["end"] + 1, query.schema.sql_dialect.quoted(nearest)),)
            if is_sure
            else ()
        )
        advice = "Use the stored spelling, or the column that holds it. If it is truly absent, repeat the query."
        yield Lint("unknown_value", message, advice, fix)


def _alike(value: str, table: Table, column: Column, query: Linted) -> list[str]:
    """Stored values that the sample may have missed."""
    text = query.schema.sql_dialect.as_text(column.sql_name)
    start = re.sub(r"[%_\\]", "_", value.strip().lower()[: max(3, len(value) // 2)])
    found = query.probe.values(
        f"SELECT DISTINCT {text} FROM {table.sql_name} WHERE lower({text}) LIKE {quoted(start + '%')} LIMIT 200"
    )
    return [each for each in found or () if isinstance(each, str) and len(each) <= 200]


def _nearest(value: str, stored: Sequence[str]) -> tuple[float, str]:
    matcher = SequenceMatcher(None, "", fold(value.strip())[:200])
    best = (0.0, "")
    for each in stored:
        matcher.set_seq1(fold(each.strip()))
        if matcher.real_quick_ratio() > best[0] and matcher.quick_ratio() > best[0]:
            best = max(best, (matcher.ratio(), each))
    return best


def text_order(query: Linted) -> Iterator[Lint]:
    for node in query.statement.find_all(exp.Column):
        if not _is_ranked(node) or not (found := query.column(node)) or found[1].kind != "text":
            continue
        sample = query.probe.sample(found[0].table, found[1]) or ()
        numbers = [value for value in sample if _NUMBER.fullmatch(value)]
        if len(numbers) < len(sample) * 0.9 or sorted(numbers) == sorted(numbers, key=float):
            continue
        # A column with no declared type keeps numbers as numbers.
        if not found[1].type:
            continue
        start, end = span(node)
        is_plain = len(numbers) == len(sample)
        cast = f"CAST({query.statement.text[start:end]} AS {query.schema.sql_dialect.number_type})"
        message = f"{found[0].table.sql_name}.{found[1].sql_name} holds numbers as text, so '9' comes after '10'."
        yield Lint("text_order", message, f"Write {cast}.", (Edit(start, end, cast),) if is_plain else ())


def _is_ranked(column: exp.Column) -> bool:
    parent = column.parent
    if isinstance(parent, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between):
        return any(isinstance(side, exp.Literal) and _NUMBER.fullmatch(side.name) for side in parent.iter_expressions())
    output = parent if isinstance(parent, exp.Alias) else column
    if isinstance(output.parent, exp.Select) and (order := output.parent.args.get("order")):
        names = {str((output.index or 0) + 1), output.alias}
        return any(
            isinstance(key.this, exp.Literal | exp.Column) and key.this.name in names for key in order.expressions
        )
    return isinstance(parent, exp.Ordered | exp.Min | exp.Max)


def null_not_in(query: Linted) -> Iterator[Lint]:
    for test in query.statement.find_all(exp.In, exp.NEQ):
        parent = test.parent.parent if isinstance(test.parent, exp.Paren) else test.parent
        if isinstance(test, exp.In) and isinstance(parent, exp.Not):
            inner = test.args["query"].unnest() if test.args.get("query") else None
        elif isinstance(test.expression, exp.All):  # It means the same, and sqlglot reads Snowflake's NOT IN so.
            inner = test.expression.this.unnest()
        else:
            continue
        if any(isinstance(item, exp.Null) for item in test.expressions) or (inner and _gives_null(inner, query)):
            message = f"{query.text(test.this)} NOT IN (...) is never true, because the list holds a NULL."
            yield Lint("null_not_in", message, "Use NOT EXISTS, or leave the NULLs out of the list with IS NOT NULL.")


def _gives_null(inner: exp.Expr, query: Linted) -> bool:
    if not isinstance(inner, exp.Query) or len(inner.selects) != 1:
        return False
    found = query.column(inner.selects[0].unalias())
    if found and not found[1].nullable and not any(join.side for join in inner.find_all(exp.Join)):
        return False
    clause = query.statement.tree.args.get("with_")
    opening = f"{query.text(clause)}," if clause else "WITH"
    listed = cte_with_columns("listed", ["item"], query.text(inner), query.schema.sql_dialect)
    nulls = query.probe.values(f"{opening} {listed} SELECT 1 FROM listed WHERE item IS NULL LIMIT 1")
    if nulls is None and found and not any(each.this == inner.selects[0].unalias() for each in inner.find_all(exp.Is)):
        # It cannot run alone, since it refers to the outer query.
        nulls = query.probe.values(f"SELECT 1 FROM {found[0].table.sql_name} WHERE {found[1].sql_name} IS NULL LIMIT 1")
    return bool(nulls)
