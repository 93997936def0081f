"""A value that the question names, compared with a column that holds no such thing."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from recall.core.schema import Column, NamedValue, Table
from recall.core.words import fold, name_words, stem, terms
from recall.sql.autofix.draft import Draft, columns_of
from recall.sql.autofix.joins import join_along, path_to
from recall.sql.lints.base import Probe

_SAME_VALUES = 0.9


def borrowed_columns(select: exp.Select, draft: Draft, probe: Probe) -> None:
    """Another table's column, where one column of this table holds the same values under its own name.

    As the output of a subquery it even runs, since it is then taken from the outer row.
    """
    sources = draft.sources(select)
    for node in columns_of(select, select):
        is_outer = node.parent is select and any(name not in sources for name, _, _ in draft.holders(node))
        if not (is_outer or draft.is_unknown(node)) or node.table.lower() not in ("", *sources):
            continue
        owners = [(t, c) for t in draft.schema.tables if (c := t.column(node.name)) and _names_a_row(t, c)]
        theirs = {value for owner in owners[:1] for value in probe.sample(*owner) or ()}
        columns = ((name, table, c) for name, table in sources.items() for c in table.columns if c.kind == "text")
        samples = ((name, c, {*(probe.sample(table, c) or ())}) for name, table, c in columns if theirs)
        found = [(name, c) for name, c, own in samples if len(own) > 1 and len(own & theirs) >= len(own) * _SAME_VALUES]
        if len(found) == 1:
            node.replace(draft.column(select, *found[0]))
            draft.fixes.append("a column under another table's name for it")


def _names_a_row(table: Table, column: Column) -> bool:
    """Any two columns of yes and no have the same values, and mean different things."""
    return column.kind == "text" and (table.primary_key == (column.name,) or terms(table.name) <= terms(column.name))


def overlong_values(select: exp.Select, draft: Draft, probe: Probe) -> None:
    """The question says "Mount Everest", where the column has "Everest"."""
    for node, text in _compared_with_text(select, draft):
        ((_, table, column),) = draft.holders(node)
        stored = [each for each in probe.sample(table, column) or () if f" {fold(each)} " in f" {fold(text.name)} "]
        rest = fold(text.name).replace(fold(stored[0]), "", 1).split() if len(stored) == 1 else []
        # Only a word for the sort of thing may go: "West Virginia" is not Virginia.
        sorts = [*name_words(table.name), *name_words(column.name)]
        is_label = rest and all(len(word) > 2 and any(sort.startswith(stem(word)) for sort in sorts) for word in rest)
        if is_label and _lacks(table, column, text.name, draft, probe):
            text.replace(exp.Literal.string(stored[0]))
            draft.fixes.append("a value that is stored more briefly")


def misplaced_values(select: exp.Select, draft: Draft, values: Sequence[NamedValue], probe: Probe) -> None:
    for node, text in _compared_with_text(select, draft):
        ((_, table, column),) = draft.holders(node)
        value = next((value for value in values if fold(value.value) == fold(text.name)), None)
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
            text.replace(exp.Literal.string(value.value))
            draft.fixes.append("a value in the wrong column")


def _compared_with_text(select: exp.Select, draft: Draft) -> Iterator[tuple[exp.Column, exp.Literal]]:
    for node in columns_of(select, select):
        test = node.parent
        if isinstance(test, exp.EQ | exp.NEQ) and test.expression.is_string and len(draft.holders(node)) == 1:
            yield node, test.expression


def _is_out_of_place(
    value: str, used: tuple[Table, Column], home: tuple[Table, Column], draft: Draft, probe: Probe
) -> bool:
    """A column of the same sort of thing may rightly lack the value, and then the answer is that there are none."""
    table, column = used
    if column.kind in ("integer", "number"):
        return not value.replace(".", "").lstrip("-").isdigit()
    if (sort := name_words(column.name)[-1:]) == name_words(home[1].name)[-1:] and sort != ["name"]:
        return False
    if not (own := probe.sample(*used)) or set(map(fold, own)) & set(map(fold, probe.sample(*home) or own)):
        return False
    return _lacks(table, column, value, draft, probe)


def _lacks(table: Table, column: Column, value: str, draft: Draft, probe: Probe) -> bool:
    test = f"lower({column.sql_name}) = lower({draft.schema.sql_dialect.quoted(value)})"
    return probe.values(f"SELECT 1 FROM {table.sql_name} WHERE {test} LIMIT 1") == []
