"""A small model imitates far better than it follows instructions, so its prompt opens with worked examples."""

import re
from collections.abc import Sequence
from dataclasses import replace

from recall.core.chat import Message, Prompt
from recall.core.grounding import Grounding
from recall.core.parts import questions_of
from recall.prompts.schema import Detail
from recall.prompts.sql import Rejection, background, conversation, render_tables, worked
from recall.sql.shortening import shortened

_INSTRUCTIONS = "You write one {dialect} query that answers the question. Use only the tables and columns shown."
_DETAIL = Detail(columns=30, comment_length=80, choices=6, is_terse=True)
_RELATIVE_TIME = re.compile(
    r"\b(?:today|yesterday|tomorrow|ago|ytd|so far|(?:last|past|this|next|previous|current) (?:\w+ )?"
    r"(?:hour|day|week|month|quarter|year)s?)\b",
    re.IGNORECASE,
)
_PRIMER_SCHEMA = """\
CREATE TABLE author (id int PRIMARY KEY, name text, country text);
CREATE TABLE book (id int PRIMARY KEY, title text, pages int, author_id int, \
FOREIGN KEY (author_id) REFERENCES author(id));"""

_PRIMER = (
    ("How many books have more than 300 pages?", "SELECT COUNT(*) FROM book WHERE pages > 300"),
    (
        "Show the titles of books by authors from Peru.",
        "SELECT book.title FROM book JOIN author ON book.author_id = author.id WHERE author.country = 'Peru'",
    ),
    ("What is the title of the longest book?", "SELECT title FROM book ORDER BY pages DESC LIMIT 1"),
    (
        "Which author wrote the most books?",
        "SELECT author.name FROM author JOIN book ON book.author_id = author.id "
        "GROUP BY author.id ORDER BY COUNT(*) DESC LIMIT 1",
    ),
    ("Which countries have at least 3 authors?", "SELECT country FROM author GROUP BY country HAVING COUNT(*) >= 3"),
    ("Name the authors who have no book.", "SELECT name FROM author WHERE id NOT IN (SELECT author_id FROM book)"),
    ("For each country, how many authors are there?", "SELECT country, COUNT(*) FROM author GROUP BY country"),
)


def short_prompt(grounding: Grounding, rejections: Sequence[Rejection], *, send_values: bool) -> Prompt:
    intent, schema = grounding.intent, grounding.schema
    examples = [replace(note, sql=shortened(note.sql or "", schema)) for note in grounding.examples]
    grounding = replace(grounding, examples=examples)
    with_values = send_values and not _examples_show_values(grounding)
    with_date = _RELATIVE_TIME.search(intent.standalone)
    lines = background(grounding, with_values=with_values, with_date=bool(with_date), page_length=300)
    # It is misled by all but the turn that it is to build on.
    earlier = [intent.follows] if intent.follows else []
    turns = conversation(grounding, earlier, lines, questions_of(intent.parts), rejections)
    primed = _after(_PRIMER_SCHEMA, worked(_PRIMER))
    tables = "\n".join(["Another database:", *render_tables(grounding, _DETAIL, send_values=send_values)])
    return Prompt(
        _INSTRUCTIONS.format(dialect=schema.sql_dialect.title),
        (*primed, *_after(tables, turns)),
        opening="```sql\nSELECT",
        vary=bool(rejections),
        lasting=(
            *primed,
            Message("user", tables if len(grounding.tables) == len(schema.tables) else "Another database:"),
        ),
    )


def _after(text: str, turns: Sequence[Message]) -> list[Message]:
    return [Message("user", f"{text}\n{turns[0].text}"), *turns[1:]]


def _examples_show_values(grounding: Grounding) -> bool:
    """An example that filters on such a value shows the right column. A hint names one of the many that hold it."""
    is_spelled = all(value.value in grounding.question for value in grounding.values)
    return is_spelled and any("'" in (note.sql or "") for note in grounding.examples[:1])
