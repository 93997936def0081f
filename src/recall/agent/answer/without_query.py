"""Requests that need no query: greetings, questions about the schema, and trees of stated rules."""

from collections.abc import Sequence

from recall.agent.deps import Deps
from recall.core.answers import Answer
from recall.core.findings import Verification
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.notes import Note
from recall.core.schema import Schema, Table
from recall.core.words import counted, name_words, terms
from recall.insight.describe import describe_relation, describe_schema, describe_table
from recall.insight.er import er_diagram, focus, joins
from recall.insight.trees import read_rules, rules_diagram
from recall.memory.subjects import is_named

ER_DIAGRAM = "ER diagram"


def answer_without_query(grounding: Grounding, deps: Deps) -> Answer | None:
    intent, deps = grounding.intent, deps.at(grounding.intent.database)
    schema = deps.database.schema()
    if intent.route == "chat":
        return _answer(intent, f"Ask me about your data, in plain language. {_overview(deps)}")
    if intent.route != "schema":
        return _tree_of_rules(intent, grounding)
    if intent.er_diagram:
        diagram, text = draw_schema(intent.er_diagram, schema)
        described = [describe_table(table, schema, []) for table in intent.tables]
        described += _links_in_words(intent.er_diagram, schema) if intent.restates else []
        described += [f"This is the database {deps.name}. Name another to see that."] * bool(deps.others)
        return _answer(intent, "\n".join([*described, text]), diagram, ER_DIAGRAM)
    if len(intent.tables) == 2:
        text, tables = describe_relation(intent.tables[0], intent.tables[1], schema)
        return _answer(intent, text, er_diagram(schema, tables))
    if not intent.tables:
        return _answer(intent, _overview(deps))
    table = intent.tables[0]
    notes = [note for note in deps.notes.select(("table", "quirk")) if schema.table(note.topic) is table]
    notes += [note for note in deps.notes.select(["quirk"]) if note.tables == {table.sql_name} and note not in notes]
    return _answer(intent, describe_table(table, schema, notes), notes=notes)


def _overview(deps: Deps) -> str:
    if not deps.others:
        return describe_schema(deps.database.schema())
    return "\n".join(f"{e.name}: {describe_schema(e.database.schema())}" for e in deps.every if not e.failure)


def draw_schema(words: str, schema: Schema) -> tuple[str, str]:
    """The ER diagram that these words ask for, and a sentence about it."""
    return draw_tables(_tables_named(words, schema), schema)


def _tables_named(words: str, schema: Schema) -> list[Table]:
    said = terms(words)
    return [table for table in schema.tables if (own := terms(" ".join(name_words(table.name)))) and own <= said]


def _links_in_words(words: str, schema: Schema) -> list[str]:
    shown = focus(schema, _tables_named(words, schema))
    links = dict.fromkeys((a.name, b.name) for a, _, b in joins(schema) if a in shown and b in shown)
    said = [f"Each row of {own} belongs to a row of {other}." for own, other in links]
    return ["Each box is a table, and each line ties the rows of one to those of another.", *said]


def draw_tables(named: Sequence[Table], schema: Schema) -> tuple[str, str]:
    """With their neighbours. With none named, the whole schema."""
    tables = focus(schema, named)
    text = f"The ER diagram shows {counted(len(tables), 'table')}"
    if len(tables) < len(schema.tables):
        chosen = "those named and their neighbours" if named else "the best connected. Name a table to centre on it"
        text += f" of {len(schema.tables):,}: {chosen}"
    return er_diagram(schema, tables), f"{text}."


def _tree_of_rules(intent: Intent, grounding: Grounding) -> Answer | None:
    if not any("tree" in part.diagrams for part in intent.parts):
        return None
    notes = [note for note in grounding.notes if is_named(note, intent.question) and read_rules(note.text)]
    stated = read_rules(intent.question)
    rules = stated or [rule for note in notes for rule in read_rules(note.text)]
    # One "when ..., ..." in a request is more often a filter than a rule.
    if len(rules) < 2:
        return None
    diagram, finding = rules_diagram(rules)
    reason = "It was drawn from the rules as they are stated."
    return _answer(intent, finding.text, diagram, "decision tree", [] if stated else notes, reason)


def _answer(
    intent: Intent,
    text: str,
    diagram: str = "",
    delivered: str = "answer",
    notes: Sequence[Note] = (),
    reason: str = "It was read from the live schema.",
) -> Answer:
    return Answer(
        question=intent.question,
        status="answered",
        text=text,
        origin="schema",
        diagrams=[diagram] if diagram else [],
        verification=Verification([delivered]),
        confidence=1,
        confidence_reasons=[reason],
        notes_used=list(notes),
    )
