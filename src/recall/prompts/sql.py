"""The parts of the prompts that ask for SQL."""

from collections.abc import Sequence
from dataclasses import dataclass

from recall.core.chat import Message
from recall.core.checks import Checks, table_checks
from recall.core.grounding import Grounding
from recall.core.notes import Note
from recall.core.schema import NamedValue, Schema
from recall.core.turns import Turn
from recall.prompts.schema import FULL, Detail, one_line, render_table, sql_string

_MOST_OTHER_TABLES = 100


@dataclass(frozen=True)
class Rejection:
    """A reply that did not work, and what the model is told about it."""

    sql: str
    problem: str


def conversation(
    grounding: Grounding, earlier: Sequence[Turn], lines: Sequence[str], asked: str, rejections: Sequence[Rejection]
) -> list[Message]:
    # The closest example goes last, where it counts most.
    examples = [(note.text, note.sql or "") for note in reversed(grounding.examples)]
    turns = worked([*examples, *((past.standalone, past.sql) for past in earlier)])
    label = "Follow-up to the last question" if grounding.intent.follows else "Question"
    turns.append(Message("user", "\n".join([*lines, f"{label}: {asked}"])))
    return [*turns, *retried(grounding, rejections)]


def retried(grounding: Grounding, rejections: Sequence[Rejection]) -> list[Message]:
    pairs = (
        (Message("assistant", fenced(each.sql) or "(no query)"), retry_message(grounding, each)) for each in rejections
    )
    return [turn for pair in pairs for turn in pair]


def retry_message(grounding: Grounding, failed: Rejection) -> Message:
    return Message("user", f"{failed.problem}\nWrite a corrected query for: {grounding.task or grounding.question}")


def worked(examples: Sequence[tuple[str, str]]) -> list[Message]:
    replies = ((question, fenced(sql) or "(left out: a rule has changed since)") for question, sql in examples)
    pairs = ((Message("user", f"Question: {question}"), Message("assistant", reply)) for question, reply in replies)
    return [turn for pair in pairs for turn in pair]


def render_note(note: Note) -> str:
    if note.disputed_by:
        return f'- An older note, "{one_line(note.topic, 200)}", is disputed and left out. Follow the newer one.'
    if note.kind == "learning":
        return f"- Learned: {one_line(note.text, 600)}"
    tables = ", ".join(sorted(note.tables))
    label = (tables if note.kind == "quirk" and tables else note.topic) + (f" (for {note.scope})" if note.scope else "")
    line = note.text if note.kind == "rule" and note.gist == note.text and not note.scope else f"{label}: {note.text}"
    line = f"{line} {check_in_words(note.check)}"
    return f"- {one_line(line.replace(chr(10), '; '), 4000)}"


def check_in_words(checks: Checks | None) -> str:
    return " ".join(
        f"Every query on {check['table']} must have: {check['require']}"
        if "require" in check
        else f"Never read {check['forbid_table']}."
        for check in table_checks(checks)
    )


def fenced(sql: str) -> str:
    return sql and f"```sql\n{sql}\n```"


def render_values(grounding: Grounding) -> str:
    return "Values in the data: " + "; ".join(_condition(value, grounding.schema) for value in grounding.values)


def render_tables(grounding: Grounding, detail: Detail, *, send_values: bool) -> list[str]:
    schema, shown = grounding.schema, {table.sql_name: table for table in grounding.tables}
    profiles, question = grounding.profiles, grounding.question
    return [
        render_table(shown[name], schema, shown, profiles.get(name), question, detail, send_values=send_values)
        for name in sorted(shown)
    ]


def schema_lines(grounding: Grounding, *, send_values: bool) -> list[str]:
    shown = {table.sql_name for table in grounding.tables}
    others = [table.sql_name for table in grounding.schema.tables if table.sql_name not in shown]
    named = [f"-- Other tables, not shown in full: {', '.join(others)}"] * (0 < len(others) <= _MOST_OTHER_TABLES)
    return [*render_tables(grounding, FULL, send_values=send_values), *named]


def background(grounding: Grounding, *, with_values: bool, with_date: bool, page_length: int) -> list[str]:
    lines = ["Notes:", *map(render_note, grounding.notes)] if grounding.notes else []
    if grounding.values and with_values:
        lines.append(render_values(grounding))
    if with_date:
        lines.append(f"Today is {grounding.today.isoformat()}.")
    if grounding.outdated_sql:
        lines.append(f"This query predates the first note. Change it to follow that note:\n{grounding.outdated_sql}")
    pages = [f"- {one_line(f'{page.title}: {page.text}', page_length)}" for page in grounding.pages]
    return [*lines, "From the web, as background only:", *pages] if pages else lines


def _condition(value: NamedValue, schema: Schema) -> str:
    table = schema.table(value.table)
    column = table.column(value.column) if table else None
    return f"{value.table}.{column.sql_name if column else value.column} = {sql_string(value.value)}"
