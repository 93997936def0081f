"""Compares a query that failed with the one that worked, and states the difference narrowly."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from sqlglot import exp

from recall.core.errors import RecallError, UnknownNameError
from recall.core.schema import Dependency, Schema, Table
from recall.sql.composing import all_of
from recall.sql.facts import query_facts
from recall.sql.lexer import Lexeme
from recall.sql.names import find_cte, known_table_uses, resolve_column
from recall.sql.parse import Statement, parse

_LONGEST_FRAGMENT = 160


@dataclass(frozen=True)
class Lesson:
    topic: str
    """The same whenever the same fault is repaired."""
    text: str
    depends_on: tuple[Dependency, ...]
    absent: tuple[str, str] | None = None
    """The table, or table and column, that it says does not exist."""
    quotes_values: bool = False


def draw_lesson(failed_sql: str, fault: RecallError, working_sql: str, schema: Schema) -> Lesson | None:
    """None when the repair says nothing that would hold for another question."""
    try:
        failed, working = parse(failed_sql, schema.sql_dialect), parse(working_sql, schema.sql_dialect)
    except RecallError:
        return None
    if isinstance(fault, UnknownNameError) and fault.name:
        draw = _missing_table if fault.code == "unknown_table" else _missing_column
        return draw(fault.name, failed, working, schema)
    if fault.code in ("too_expensive", "timeout"):
        return _cheaper(failed, working, schema)
    if fault.code == "rule_violated" or "masked" in fault.message:
        return None  # The rule or the mask is in the prompt already, and a lesson would outlive it.
    return _rewritten(fault, failed, working, schema)


def suspect_tables(name: str, sql: str, schema: Schema) -> list[Table]:
    """The tables in which the query looked for a column, given as `column` or `alias.column`."""
    qualifier, _, _ = name.lower().rpartition(".")
    uses = known_table_uses(parse(sql, schema.sql_dialect), schema)
    named = [use for use in uses if use.alias.lower() == qualifier.rpartition(".")[2]]
    return list({use.table.sql_name: use.table for use in (named if qualifier else uses)}.values())


def _missing_table(name: str, failed: Statement, working: Statement, schema: Schema) -> Lesson | None:
    named = (node for node in failed.tree.find_all(exp.Table) if node.name == name.rpartition(".")[2])
    if all(find_cte(node, schema.sql_dialect) for node in named):
        return None  # An alias that was never declared.
    before = query_facts(failed.text, schema).tables
    added = [table for table in query_facts(working.text, schema).tables if table not in before]
    if not added:
        return None
    text = f"There is no table `{name}`; use {' and '.join(f'`{table}`' for table in added)}."
    return Lesson(f"table {name}", text, tuple(Dependency(table) for table in added), absent=(name, ""))


def _missing_column(name: str, failed: Statement, working: Statement, schema: Schema) -> Lesson | None:
    missing = name.rpartition(".")[2]
    suspects = suspect_tables(name, failed.text, schema)
    suspects = [table for table in suspects if all(column.sql_name != missing for column in table.columns)]
    if not suspects:
        return None
    if missing in query_facts(working.text, schema).strings:
        return Lesson("quotes", "Text goes in 'single quotes'; \"double quotes\" name a column.", ())
    uses = known_table_uses(working, schema)
    heir = _heir(missing, failed, working)
    nodes = heir.find_all(exp.Column) if heir else ()
    heirs = {(found[0].table, found[1]) for node in nodes if (found := resolve_column(node, uses, schema.sql_dialect))}
    table = next((table for table, _ in heirs if table in suspects), suspects[0])

    advice = ""
    if heir and heirs:
        spelling = _plain(heir, working, schema, bare=table)
        advice = f"; use `{spelling}`" if len(spelling) <= _LONGEST_FRAGMENT else ""
    dependencies = (Dependency(table.sql_name), *(Dependency(home.sql_name, column.name) for home, column in heirs))
    return Lesson(
        f"{table.sql_name}.{missing}",
        f"{table.sql_name} has no `{missing}`{advice}.",
        dependencies,
        absent=(table.sql_name, missing),
        quotes_values="'" in advice,
    )


def _heir(name: str, failed: Statement, working: Statement) -> exp.Expr | None:
    """What took a missing column's place: what now bears its name, or else what stands where it stood."""
    named = (node for node in working.tree.find_all(exp.Alias) if node.alias.lower() == name.lower())
    starts = {lexeme.start for lexeme in _replacement(name, failed.lexemes, working.lexemes)}
    columns = [node for node in working.tree.find_all(exp.Column) if node.this.meta.get("start") in starts]
    columns = columns or [node for node in working.tree.find_all(exp.Column) if node.name.lower() == name.lower()][:1]
    was_alias = any(node.alias.lower() == name.lower() for node in failed.tree.find_all(exp.Alias))
    if (alias := next(named, None)) and not was_alias and not alias.find(exp.AggFunc):
        return alias.this  # type: ignore[no-any-return]
    if not columns:
        return None
    # Grow to the expression that holds all of them, and on through any function that the repair added.
    old_functions = {type(node) for node in failed.tree.find_all(exp.Func)}
    heir: exp.Expr = columns[0]
    while (parent := heir.parent) and not isinstance(parent, exp.Query | exp.Predicate | exp.Alias | exp.AggFunc):
        holds_all = all(any(node is column for node in heir.walk()) for column in columns)
        if holds_all and not (isinstance(parent, exp.Func) and type(parent) not in old_functions):
            break
        heir = parent
    return heir if isinstance(heir, exp.Condition) else columns[0]


def _replacement(name: str, failed: Sequence[Lexeme], working: Sequence[Lexeme]) -> Sequence[Lexeme]:
    """What stands in the working query where the name stood in the failed one."""
    before, after = ([lexeme.text.lower() for lexeme in lexemes] for lexemes in (failed, working))
    steps = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    changes = [step for step in steps if step[0] != "equal"]
    spans = []
    for place in (index for index, lexeme in enumerate(failed) if lexeme.name.lower() == name.lower()):
        # Changes on both sides of the name wrap it, as when `year` becomes `extract(year FROM day)`.
        over = [change for change in changes if change[1] <= place < change[2]]
        if touching := over or [change for change in changes if change[1] in (place, place + 1)]:
            spans.append(working[touching[0][3] : touching[-1][4]])
    return min(spans, key=len, default=())


def _cheaper(failed: Statement, working: Statement, schema: Schema) -> Lesson | None:
    tables = sorted(query_facts(failed.text, schema).tables or query_facts(working.text, schema).tables)
    before = {_plain(condition, failed, schema) for condition in _conditions(failed.tree)}
    added = [text for node in _conditions(working.tree) if (text := _plain(node, working, schema)) not in before]
    if working.tree.args.get("limit") and not failed.tree.args.get("limit"):
        added.append(working.tree.args["limit"].sql(schema.dialect))
    if not tables:
        return None
    subject = " with ".join(tables)
    if added:
        advice = f"it ran within the limit with `{all_of(added)[: _LONGEST_FRAGMENT * 2]}`"
    else:
        advice = f"this form ran within the limit: `{' '.join(working.text.split())[: _LONGEST_FRAGMENT * 2]}`"
    return Lesson(
        f"cost of {subject}",
        f"A query on {subject} was too expensive; {advice}.",
        query_facts(working.text, schema).dependencies,
        quotes_values="'" in advice,
    )


def _conditions(tree: exp.Expr) -> list[exp.Expr]:
    clauses = [where.this for where in tree.find_all(exp.Where)]
    clauses += [join.args["on"] for join in tree.find_all(exp.Join) if join.args.get("on")]
    parts = (part for clause in clauses for part in (clause.flatten() if isinstance(clause, exp.And) else [clause]))
    return [part for part in parts if not isinstance(part, exp.Boolean)]


def _rewritten(fault: RecallError, failed: Statement, working: Statement, schema: Schema) -> Lesson | None:
    old, new = _smallest_change(failed.tree, working.tree)
    if isinstance(old, exp.Query) or isinstance(new, exp.Query):
        return None
    before, after = _plain(old, failed, schema), _plain(new, working, schema)
    uses = known_table_uses(working, schema)
    columns = [found for node in new.find_all(exp.Column) if (found := resolve_column(node, uses, schema.sql_dialect))]
    if before == after or max(len(before), len(after)) > _LONGEST_FRAGMENT:
        return None
    dependencies = sorted({Dependency(use.table.sql_name, column.name) for use, column in columns})
    types = "".join(
        dict.fromkeys(f"{use.table.sql_name}.{column.sql_name} is {column.type}. " for use, column in columns)
    )
    subject = " ".join(f"{dependency.table}.{dependency.column}" for dependency in dependencies) or before
    return Lesson(
        f"{fault.code} on {subject}",
        f"{types if fault.code == 'type_mismatch' else ''}`{before}` fails ({fault.code}); write `{after}`.",
        tuple(dependencies),
        quotes_values="'" in before + after,
    )


def _smallest_change(old: exp.Expr, new: exp.Expr) -> tuple[exp.Expr, exp.Expr]:
    """Descend while one child holds the difference, stopping where there is still a column to name."""
    while type(old) is type(new):
        old_children, new_children = list(old.iter_expressions()), list(new.iter_expressions())
        if len(old_children) != len(new_children):
            break
        changed = [pair for pair in zip(old_children, new_children, strict=True) if pair[0] != pair[1]]
        # The same fix is often made twice, as in SELECT and GROUP BY, so a query is entered at its first change.
        if not changed or (len(changed) > 1 and not isinstance(old, exp.Query)):
            break
        if not isinstance(old, exp.Query | exp.Alias) and not all(node.find(exp.Column) for node in changed[0]):
            break
        old, new = changed[0]
    return old, new


def _plain(node: exp.Expr, statement: Statement, schema: Schema, *, bare: Table | None = None) -> str:
    """An expression with its tables' real names in place of this query's aliases. The columns of `bare` need none."""
    uses = known_table_uses(statement, schema)
    copy = node.copy()
    for original, column in zip(node.find_all(exp.Column), list(copy.find_all(exp.Column)), strict=True):
        found = resolve_column(original, uses, schema.sql_dialect)
        # In a self-join, only the aliases tell the two sides apart.
        if found and (column.table or bare) and sum(use.table is found[0].table for use in uses) == 1:
            column.set("table", None if found[0].table is bare else exp.to_identifier(found[0].table.name))
    return copy.sql(schema.dialect)
