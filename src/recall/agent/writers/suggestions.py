"""First questions for data that nobody has taught anything about, each with the query that it was worded from."""

from collections.abc import Iterator

from recall.agent.deps import Deps
from recall.agent.writers.plans import Plan
from recall.core.grounding import Grounding
from recall.core.notes import topic_key
from recall.core.queries import Cancellation
from recall.core.schema import Table
from recall.database.guarded import Database
from recall.insight.er import focus

_MOST_TABLES = 3
_OPENING = "Count the rows of"


def first_questions(database: Database) -> dict[str, str]:
    """They only count rows, since what else may be added up is for a person to say."""
    schema = database.schema()
    tables = sorted(focus(schema, []), key=lambda table: (-len(table.foreign_keys), -len(table.columns)))
    return dict(each for table in tables[:_MOST_TABLES] for each in _about(table, database))


def suggested(grounding: Grounding, deps: Deps, stop: Cancellation) -> Plan | None:
    """Only for the very words that were suggested."""
    asked = topic_key(grounding.intent.question)
    if not asked.startswith(topic_key(_OPENING)) or grounding.intent.follows:
        return None
    sql = next((sql for question, sql in first_questions(deps.database).items() if topic_key(question) == asked), "")
    is_rejected = sql and deps.notes.rejections(grounding.intent.standalone, sql)
    return Plan(sql, "schema", 0.9, ["Code wrote this question and its query."]) if sql and not is_rejected else None


def _about(table: Table, database: Database) -> Iterator[tuple[str, str]]:
    profile, dialect = database.profile(table), database.schema().sql_dialect
    shown = [each for each in table.columns if each.name not in profile.masked and each.name in profile.columns]
    groups = [each for each in shown if each.kind == "text" and profile.columns[each.name].is_category]
    times = [each for each in table.columns if each.kind == "time" and each.name not in profile.masked]
    counted = f"count(*) AS row_count FROM {table.sql_name}"
    for column in groups[:1]:
        sql = f"SELECT {column.sql_name}, {counted} GROUP BY 1 ORDER BY 2 DESC"
        yield f"{_OPENING} {table.name} by {column.name}, as a bar chart", sql
    for column in times[:1]:
        month = dialect.period_starts["month"].format(column.sql_name)
        sql = f"SELECT {month} AS month_start, {counted} WHERE {column.sql_name} IS NOT NULL GROUP BY 1 ORDER BY 1"
        yield f"{_OPENING} {table.name} by month of {column.name}, as a line chart", sql
    yield f"{_OPENING} {table.name}", f"SELECT {counted}"
