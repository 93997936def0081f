"""Joins tables along their keys, where there is one best way."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlglot import exp

from recall.core.schema import Column, Table
from recall.core.words import name_words, terms
from recall.sql.autofix.draft import Draft, columns_of, read_by

_LONGEST_PATH = 3


@dataclass(frozen=True)
class Step:
    start: Table
    end: Table
    pairs: tuple[tuple[Column, Column], ...]


def path_to(goals: Collection[Table], starts: Collection[Table], draft: Draft) -> tuple[Step, ...]:
    """The shortest. Of several, the one whose names the question has most of; and none if that leaves a tie."""
    paths: list[tuple[Step, ...]] = [
        (step,) for table in starts for step in _steps_from(table, draft) if step.end not in starts
    ]
    for _ in range(_LONGEST_PATH):
        if arrived := [path for path in paths if path[-1].end in goals]:
            asked = terms(draft.question)
            merits = [len(asked & terms(_spelled(path))) for path in arrived]
            return arrived[merits.index(max(merits))] if merits.count(max(merits)) == 1 else ()
        seen = {table.sql_name for table in (*starts, *(step.end for path in paths for step in path))}
        onward = ((*path, step) for path in paths for step in _steps_from(path[-1].end, draft))
        paths = [path for path in onward if path[-1].end.sql_name not in seen]
    return ()


def _steps_from(table: Table, draft: Draft) -> Iterator[Step]:
    for child in draft.schema.tables:
        for key in (key for key in child.foreign_keys if table.sql_name in (child.sql_name, key.table)):
            parent = draft.schema.table(key.table)
            if parent and parent is not child:
                named = zip(map(child.column, key.columns), map(parent.column, key.references), strict=False)
                if pairs := tuple((own, other) for own, other in named if own and other):
                    flipped = tuple((other, own) for own, other in pairs)
                    yield Step(child, parent, pairs) if child is table else Step(parent, child, flipped)


def _spelled(path: tuple[Step, ...]) -> str:
    names = (name for step in path for name in (step.end.name, *(c.name for pair in step.pairs for c in pair)))
    return " ".join(word for name in names for word in name_words(name))


def join_along(path: tuple[Step, ...], select: exp.Select, draft: Draft, known: Collection[exp.Expr] = ()) -> None:
    """`known` are nodes for some of the tables, with the aliases that the query already uses."""
    for step in path:
        start = next(name for name, table in draft.sources(select).items() if table is step.start)
        fresh = exp.to_table(step.end.sql_name, dialect=draft.schema.dialect)
        node = next((node for node in known if draft.table(node) is step.end), fresh)
        select.append("joins", join := exp.Join(this=node))
        end = node.alias_or_name.lower()
        tests = (draft.column(select, start, own).eq(draft.column(select, end, other)) for own, other in step.pairs)
        join.set("on", exp.and_(*tests))


def wrong_joins(select: exp.Select, draft: Draft) -> None:
    """A join on a column that is not there, or on two keys that have nothing to do with each other."""
    joins = list(select.args.get("joins") or ())
    wrong = {id(join) for join in joins if any(_is_wrong(part, select, draft) for part in parts_of(join))}
    sources = draft.sources(select)
    is_repeated = len(sources) <= len(joins)
    is_plain = all(join.args.get("on") and not (join.side or join.method) for join in joins)
    if not (wrong or is_repeated) or not is_plain or len({table.sql_name for table in sources.values()}) < len(sources):
        return
    nodes, before = read_by(select), [join.copy() for join in joins]
    parts = (part for join in joins for part in parts_of(join) if not _is_wrong(part, select, draft))
    filters = [part for part in parts if not (is_repeated and is_link(part, select))]
    select.set("joins", None)
    for join in joins:
        if join.this.alias_or_name.lower() in draft.sources(select):
            continue
        if id(join) not in wrong:
            select.append("joins", join)
        elif path := path_to([sources[join.this.alias_or_name.lower()]], list(draft.sources(select).values()), draft):
            join_along(path, select, draft, nodes)
        else:
            select.set("joins", before)
            return
    kept = [part for join in select.args.get("joins") or () for part in parts_of(join)]
    select.where(*(part.copy() for part in filters if part not in kept), copy=False)
    draft.fixes.append("a join that follows no key")


def wrong_outer_joins(select: exp.Select, draft: Draft) -> None:
    """Only the condition changes, since a table put in between would change which rows are kept."""
    for join in (each for each in select.args.get("joins") or () if each.side):
        link = join.args.get("on")
        sides = (
            [draft.holders(side) for side in link.iter_expressions()] if link and _is_wrong(link, select, draft) else []
        )
        if [len(side) for side in sides] != [1, 1] or not draft.sources(select).keys() >= {s[0][0] for s in sides}:
            continue
        ((one, start, left),), ((other, end, right),) = sides
        path = path_to([end], [start], draft)
        if len(path) == 1 and _is_plainer(path[0].pairs[0], (left, right), start, end):
            tests = (draft.column(select, one, own).eq(draft.column(select, other, its)) for own, its in path[0].pairs)
            join.set("on", exp.and_(*tests))
            draft.fixes.append("a join that follows no key")


def unrelated_subqueries(select: exp.Select, draft: Draft) -> None:
    """`a.id IN (SELECT b.id FROM b)`, where b has one key to a."""
    for test in (each for each in select.find_all(exp.In) if each.parent_select is select and each.args.get("query")):
        inner = test.args["query"].this
        listed = inner.selects[0] if isinstance(inner, exp.Select) and len(inner.selects) == 1 else None
        outside, inside = draft.holders(test.this), draft.holders(listed)
        if not len(outside) == len(inside) == 1 or not _are_unrelated(outside[0][1:], inside[0][1:]):
            continue
        (name, table, used), (_, outer, own) = inside[0], outside[0]
        keys = [column for column in table.columns if _identified(table, column) & _identified(outer, own)]
        if len(keys) != 1 or name not in draft.sources(inner) or inner.args.get("group"):
            continue
        if _is_plainer((own, keys[0]), (own, used), outer, table):
            inner.set("expressions", [draft.column(inner, name, keys[0])])
            draft.fixes.append("a subquery that lists the wrong key")


def _is_plainer(declared: tuple[Column, Column], used: tuple[Column, Column], one: Table, other: Table) -> bool:
    """Two tables may share a key without saying so. The declared link wins only if it alone names a table."""

    def names_a_table(pair: tuple[Column, Column]) -> bool:
        return terms(other.name) <= terms(pair[0].name) or terms(one.name) <= terms(pair[1].name)

    return names_a_table(declared) and not names_a_table(used)


def parts_of(join: exp.Join) -> list[exp.Expr]:
    condition = join.args.get("on")
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition] if condition else []


def is_link(test: exp.Expr, select: exp.Select) -> bool:
    return isinstance(test, exp.EQ) and len(columns_of(test, select)) == 2


def _is_wrong(test: exp.Expr, select: exp.Select, draft: Draft) -> bool:
    if not is_link(test, select):
        return False
    left, right = draft.holders(test.this), draft.holders(test.expression)
    if not len(left) == len(right) == 1:
        return any(map(draft.is_unknown, columns_of(test, select)))
    return _are_unrelated(left[0][1:], right[0][1:])


def _are_unrelated(one: tuple[Table, Column], other: tuple[Table, Column]) -> bool:
    ones, others = _identified(*one), _identified(*other)
    # Tables that share a key's name often share the key, and do not say so.
    is_namesake = one[1].name.lower() == other[1].name.lower() != "id"
    return bool(ones and others) and not ones & others and not is_namesake


def _identified(table: Table, column: Column) -> set[str]:
    """The tables whose rows a key column stands for."""
    own = {table.sql_name} if table.primary_key == (column.name,) else set()
    return own | {key.table for key in table.foreign_keys if column.name in key.columns}
