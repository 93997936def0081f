"""What speaks for a query that a model wrote."""

from recall.agent.runner import Done
from recall.sql.facts import follows_keys, query_shape
from recall.sql.literals import outline

Evidence = tuple[float, str]
"""What it adds to the score, and why."""


def evidence_for(done: Done, *, is_doubted: bool) -> list[Evidence]:
    """A doubt outweighs all of it, except that another query agrees."""
    plan, schema, evidence = done.plan, done.grounding.schema, list[Evidence]()
    if done.rivals and all(agrees for _, agrees in done.rivals):
        evidence.append((0.1, "A second query for the question gave the same rows."))
    if is_doubted:
        return evidence
    shape = query_shape(plan.sql)
    if taught := next((note for note in done.grounding.examples if query_shape(note.sql or "") == shape), None):
        evidence.append((0.1, f'Apart from its values, it is the query that was taught for "{taught.text}".'))
    if plan.intent and not plan.rivals:
        evidence.append((0.05, "The model saw one way to read the question."))
    if follows_keys(plan.sql, schema):
        evidence.append((0.05, "It is one plain SELECT, and any joins follow the tables' keys."))
    # The lints have looked for each of these, and would have raised a doubt.
    literals = outline(plan.sql, schema).literals
    if any(each.role == "equal" and each.column and each.column[1].kind == "text" for each in literals):
        evidence.append((0.02, "The values that it filters by are in the data."))
    return evidence
