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

_INSTRUCTIONS = """\
You write the simplest {dialect} query that answers the question, with the fewest tables and no aliases. Select only \
what is asked for. If the tables do not hold it, say what is missing."""
MISSING = "-- missing:"
# It joins tables that it has no use for, while a join that it leaves out is added by autofix. Aliases and line breaks
# take time, and lead to more joins. It seldom admits that something is missing.
_BIASES = {" JOIN": -1.5, "JOIN": -1.5, " AS": -2.0, " \n": -10.0, "--": 0.7}
_DETAIL = Detail(columns=30, comment_length=80, choices=6, is_terse=True)
_RELATIVE_TIME = re.compile(
    r"\b(?:today|yesterday|tomorrow|ago|ytd|so far|(?:last|past|this|next|previous|current) (?:\w+ )?"
    r"(?:hour|day|week|month|quarter|year)s?)\b",
    re.IGNORECASE,
)
_PRIMER_SCHEMA = """\
CREATE TABLE author (id int PRIMARY KEY, name text, born int, country text);
CREATE TABLE book (id int PRIMARY KEY, title text, year int, pages int, author_id int, \
FOREIGN KEY (author_id) REFERENCES author(id));
CREATE TABLE loan (book_id int, branch text, days int, FOREIGN KEY (book_id) REFERENCES book(id));"""

_PRIMER = (
    ("How many loans did the Leeds branch make?", "SELECT COUNT(*) FROM loan WHERE branch = 'Leeds'"),
    ("Which book has the highest price?", f"{MISSING} prices"),
    (
        "Show the titles of books by authors from Peru.",
        "SELECT title FROM book JOIN author ON book.author_id = author.id WHERE country = 'Peru'",
    ),
    ("Find the year and title of the longest book.", "SELECT year, title FROM book ORDER BY pages DESC LIMIT 1"),
    (
        "Name the authors who had no book in 1990.",
        "SELECT name FROM author WHERE id NOT IN (SELECT author_id FROM book WHERE year = 1990)",
    ),
    ("Who won the Nobel Prize, and why do people read?", f"{MISSING} general knowledge"),
    (
        "Which countries have both authors born before 1900 and authors born after 1950?",
        "SELECT country FROM author WHERE born < 1900 INTERSECT SELECT country FROM author WHERE born > 1950",
    ),
    ("Which branches made at least 3 loans?", "SELECT branch FROM loan GROUP BY branch HAVING COUNT(*) >= 3"),
    (
        "For each author, how many books are there?",
        "SELECT author.name, COUNT(*) FROM author JOIN book ON book.author_id = author.id GROUP BY author.id",
    ),
    (
        "Which author wrote the most books?",
        "SELECT author.name FROM author JOIN book ON book.author_id = author.id "
        "GROUP BY author.id ORDER BY COUNT(*) DESC LIMIT 1",
    ),
    ("Which year has the most books?", "SELECT year FROM book GROUP BY year ORDER BY COUNT(*) DESC LIMIT 1"),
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
    is_whole = len(grounding.tables) == len(schema.tables)
    tables = "\n".join(["Another database:", *render_tables(grounding, _DETAIL, send_values=send_values)])
    return Prompt(
        _INSTRUCTIONS.format(dialect=schema.sql_dialect.title),
        (*primed, *_after(tables, turns)),
        opening="```sql\n",
        starts=("SELECT", MISSING),
        biases=_BIASES,
        wants_tokens=True,
        vary=bool(rejections),
        lasting=(
            *primed,
            Message("user", tables if is_whole else "Another database:"),
        ),
    )


def _after(text: str, turns: Sequence[Message]) -> list[Message]:
    return [Message("user", f"{text}\n{turns[0].text}"), *turns[1:]]


def _examples_show_values(grounding: Grounding) -> bool:
    """An example that filters on such a value shows the right column. A hint names one of the many that hold it."""
    is_spelled = all(value.value in grounding.question for value in grounding.values)
    return is_spelled and any("'" in (note.sql or "") for note in grounding.examples[:1])
