"""Questions that need no query: greetings, and questions about the schema itself."""

from recall.agent.parse_query import Intent
from recall.core.answers import Answer
from recall.core.schema import Schema, Table
from recall.core.words import terms
from recall.insight.describe import describe_schema, describe_table


def direct_answer(intent: Intent, schema: Schema) -> Answer | None:
    if intent.route == "chat":
        text = f"Ask me about your data, in plain language. {describe_schema(schema)}"
    elif intent.route == "schema" and not intent.about_table:
        text = describe_schema(schema)
    elif intent.route == "schema" and (table := _find_table(intent.about_table, schema)):
        text = describe_table(table)
    else:
        return None
    reasons = ["It was read from the live schema."]
    return Answer(
        question=intent.question,
        status="answered",
        text=text,
        origin="schema",
        confidence=1,
        confidence_reasons=reasons,
    )


def _find_table(name: str, schema: Schema) -> Table | None:
    return schema.table(name) or next((table for table in schema.tables if terms(table.name) == terms(name)), None)
