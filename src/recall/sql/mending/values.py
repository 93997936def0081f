"""A value that the question names, compared with a column that holds no such thing."""

from collections.abc import Sequence

from sqlglot import exp

from recall.core.schema import Column, NamedValue, Table, quoted
from recall.core.words import fold
from recall.sql.lints.base import Probe
from recall.sql.mending.draft import Draft, columns_of
from recall.sql.mending.joins import join_along, path_to


def unknown_holders(select: exp.Select, draft: Draft, values: Sequence[NamedValue], probe: Probe) -> None:
    """A column that is not there, compared with a value that one column of the query's tables holds."""
    for node in filter(draft.is_unknown, columns_of(select, select)):
        test = node.parent
        if isinstance(test, exp.EQ | exp.NEQ) and test.expression.name in {value.value for value in values}:
            columns = ((name, table, c) for name, table in draft.sources(select).items() for c in table.columns)
            found = [(name, c) for name, table, c in columns if test.expression.name in (probe.sample(table, c) or ())]
            if len(found) == 1:
                node.replace(draft.column(select, *found[0]))
                draft.mended.append("a value in the wrong column")


def misplaced_values(select: exp.Select, draft: Draft, values: Sequence[NamedValue], probe: Probe) -> None:
    for node in columns_of(select, select):
        test = node.parent
        if not (isinstance(test, exp.EQ | exp.NEQ) and test.expression.is_string and len(draft.holders(node)) == 1):
            continue
        ((_, table, column),) = draft.holders(node)
        value = next((value for value in values if fold(value.value) == fold(test.expression.name)), None)
        # "Mount Everest" in the question, where the column has "Everest".
        inside = (each.value for each in values if f" {fold(each.value)} " in f" {fold(test.expression.name)} ")
        stored = [each for each in inside if each in (probe.sample(table, column) or ())] if not value else []
        if len(set(stored)) == 1 and _lacks(table, column, test.expression.name, draft, probe):
            test.set("expression", exp.Literal.string(stored[0]))
            draft.mended.append("a value that is stored more briefly")
        home = draft.schema.table(value.table) if value else None
        holder = home.column(value.column) if home and value else None
        if not (value and home and holder) or not _is_out_of_place(
            value.value, (table, column), (home, holder), draft, probe
        ):
            continue
        if home not in (tables := list(draft.sources(select).values())):
            join_along(path_to([home], tables, draft), select, draft)
        if name := next((name for name, each in draft.sources(select).items() if each is home), None):
            node.replace(draft.column(select, name, holder))
            test.set("expression", exp.Literal.string(value.value))
            draft.mended.append("a value in the wrong column")


def _is_out_of_place(
    value: str, used: tuple[Table, Column], home: tuple[Table, Column], draft: Draft, probe: Probe
) -> bool:
    """A column of the same sort of thing may rightly lack the value, and then the answer is that there are none."""
    table, column = used
    if column.kind in ("integer", "number"):
        return not value.replace(".", "").lstrip("-").isdigit()
    if not (own := probe.sample(*used)) or set(map(fold, own)) & set(map(fold, probe.sample(*home) or own)):
        return False
    return _lacks(table, column, value, draft, probe)


def _lacks(table: Table, column: Column, value: str, draft: Draft, probe: Probe) -> bool:
    test = f"lower({column.sql_name}) = lower({quoted(value, draft.schema.dialect)})"
    return probe.values(f"SELECT 1 FROM {table.sql_name} WHERE {test} LIMIT 1") == []
