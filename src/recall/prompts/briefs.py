"""The schema for a client that writes its own SQL."""

from collections.abc import Sequence

from recall.core.checks import table_checks
from recall.core.grounding import Grounding
from recall.core.notes import Note
from recall.core.schema import Schema
from recall.prompts.schema import FULL, one_line, render_table
from recall.prompts.sql import render_note, render_values, schema_lines

# Clients cut a tool's result at about 25,000 tokens.
_MOST_CHARACTERS = 40_000


def schema_brief(schema: Schema, rules: Sequence[Note]) -> str:
    names = [table.sql_name for table in schema.tables]
    shown = set(names)
    tables = "\n".join(render_table(t, schema, shown, None, "", FULL, send_values=False) for t in schema.tables)
    if len(tables) > _MOST_CHARACTERS:
        listed = one_line(", ".join(names), _MOST_CHARACTERS)
        tables = f"-- {len(names):,} tables. Give get_schema a question to see the columns that matter.\n{listed}"
    binding = [render_note(note) for note in rules if table_checks(note.check)]
    return "\n".join([f"-- {schema.sql_dialect.title}", tables, *(["Rules:", *binding] if binding else [])])


def question_brief(grounding: Grounding, *, send_values: bool) -> str:
    lines = [f"-- {grounding.schema.sql_dialect.title}", *schema_lines(grounding, send_values=send_values)]
    if grounding.notes:
        lines += ["Rules and notes:", *map(render_note, grounding.notes)]
    if grounding.values and send_values:
        lines.append(render_values(grounding))
    if grounding.examples:
        lines += ["Verified examples:", *(f"-- {note.text}\n{note.sql};" for note in grounding.examples)]
    return "\n".join(lines)
