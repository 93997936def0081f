"""Reads a model's reply: queries with what it says of them, or one of the lines that it may give instead."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, cast, get_args

from recall.core.chat import Reply
from recall.core.errors import RecallError

Verdict = Literal["unanswerable", "clarify", "schema", "describe", "correction", "confirm", "cancel", "metrics", "why"]

# Some chat templates open the thinking themselves, so only its end is in the reply.
_THINKING = re.compile(r"\A\s*<(think(?:ing)?)>.*?(?:</\1>|\Z)|\A.*?^</think>", re.DOTALL | re.MULTILINE)
_VERDICTS = "|".join(kind.upper() for kind in get_args(Verdict))
_VERDICT = re.compile(rf"^[\s*`#>-]*({_VERDICTS})\b[*`]*:?[*`]*\s*(.*)", re.DOTALL | re.MULTILINE)
_LANGUAGE = r"(?:sql|postgres(?:ql)?|pgsql|psql|sqlite3?|duckdb|mysql|mariadb|trino|presto"
_LANGUAGE += "|bigquery|googlesql|snowflake|clickhouse)"
# A fence inside a string literal does not end the block.
_BLOCK = re.compile(
    rf"```+[ \t]*(?:(?P<sql>{_LANGUAGE})\b|(?P<other>(?!select\b|with\b)[\w+-]+)[ \t]*(?=\r?\n))?"
    r"(?P<body>(?:--[^\n`]*|'[^'\n]*'|[^`]|`(?!``))*+)(?:```+|\Z)",
    re.IGNORECASE,
)
_COMMENTS = r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+"
_QUERY = r"\(*\s*(?:SELECT\b|WITH\s+(?:RECURSIVE\s+)?\S+\s*(?:\(|AS\b)|VALUES\s*\()"
_OTHER_STATEMENT = r"(?:INSERT\s+INTO|DELETE\s+FROM|UPDATE\s+\S+\s+SET|(?:DROP|CREATE|ALTER|TRUNCATE)\s+TABLE)\b"
_STATEMENT = re.compile(rf"{_COMMENTS}(?:{_QUERY}|{_OTHER_STATEMENT})", re.IGNORECASE | re.DOTALL)
# Outside a fence, a query ends at a semicolon, or at a blank line that no further clause follows.
_CLAUSE = r"\s*(?:SELECT|FROM|WHERE|GROUP BY|ORDER BY|HAVING|LIMIT|UNION|(?:LEFT |INNER )?JOIN|\w+ AS \(|[(),])"
_QUERY_IN_PROSE = re.compile(rf"(?:^|(?<=: )){_QUERY}(?:'[^']*'|[^;\n]|\n(?!\s*\n)|\n(?={_CLAUSE}))*+", re.MULTILINE)
_LEADING_COMMENTS = re.compile(r"(?:\s*--[^\n]*\n)*")
_LABEL = re.compile(
    r"^[ \t]*--[ \t]*(title|question|show|notes|otherwise|database):(.*)\n", re.IGNORECASE | re.MULTILINE
)
_SHOWN = re.compile(
    r"rows|(?:[\w-]+ ){0,2}(?:chart|plot|bars)|histogram|heat ?map|boxplot|big number"
    r"|er|flow|tree|summary|trend|contributors|outliers|quality"
)
_HEADING = re.compile(r"(?:#+ |\*\*|\d+[.)] |(?i:title|task|query|step) ?\d*: )(.+)")
_MOST_RIVALS = 2
_SECOND_THOUGHT = re.compile(r"\b(?:corrected|fixed|revised|alternative(?:ly)?|actually|rather|sorry)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """A query, and what the comments at its head say. What the model left unsaid is empty or None."""

    sql: str
    title: str = ""
    question: str = ""
    """The request in words that need no earlier turn."""
    show: tuple[str, ...] | None = None
    notes: tuple[int, ...] | None = None
    """The numbers of those that it follows."""
    otherwise: str = ""
    """Another reading of the question, which this query answers."""
    database: str = ""

    def after(self, earlier: "Block | None") -> "Block":
        if earlier is None:
            return self
        notes = earlier.notes if self.notes is None else self.notes
        return replace(self, question=self.question or earlier.question, notes=notes)


@dataclass(frozen=True)
class Draft:
    kind: Literal["sql"] | Verdict
    text: str
    """The last query, or what follows the verdict."""
    blocks: tuple[Block, ...] = ()
    """One query, or a plan of several with titles."""
    rivals: tuple[Block, ...] = ()

    @property
    def names(self) -> list[str]:
        return [name for each in self.text.partition("\n")[0].split(",") if (name := each.strip("`* "))]


def whole_text(reply: Reply) -> str:
    """The reply without its thinking. Raises if it was blocked, cut off or empty: half a query may still run."""
    if reply.finish == "blocked":
        hint = "Reword the question, or choose another --model."
        raise RecallError("model_blocked", "The model's provider blocked the request or its reply.", hint)
    if reply.finish == "length":
        hint = "Ask a narrower question, or choose another --model."
        raise RecallError("model_cut_off", "The model's reply was cut off.", hint)
    if not (text := _THINKING.sub("", reply.text).strip()):
        raise RecallError("model_empty", "The model's reply was empty.", "Ask again, or choose another --model.")
    return text


def read_draft(reply: Reply, *, expects_several: bool = False) -> Draft:
    text = whole_text(reply)
    blocks = [block for block in _BLOCK.finditer(text) if not block["other"] and block["body"].strip()]
    queries = [block for block in blocks if _STATEMENT.match(block["body"])]
    if verdict := _VERDICT.search(text) if not queries else None:
        return Draft(cast(Verdict, verdict[1].lower()), verdict[2].strip("`* \n"))
    rivals = [block for block in queries[1:] if _block(block["body"]).otherwise]
    queries = [block for block in queries if block not in rivals]
    if plan := _plan(text, queries, expects_several):
        return Draft("sql", plan[-1].sql, plan)
    # A model that writes several without titles has corrected itself, so the last one stands.
    if candidates := queries or [block for block in blocks if block["sql"]]:
        return replace(
            _sql(candidates[-1]["body"]), rivals=tuple(_block(each["body"]) for each in rivals[:_MOST_RIVALS])
        )
    if text.startswith("--") and _STATEMENT.match(text):
        return _sql(text)
    if in_prose := _QUERY_IN_PROSE.search(text):
        return _sql(in_prose[0])
    if _STATEMENT.match(text):
        return _sql(text)
    return Draft("clarify" if text.endswith("?") else "unanswerable", text)


def json_object(text: str) -> dict[str, Any]:
    """The first in the text. Empty if there is none."""
    try:
        return dict(json.JSONDecoder(strict=False).raw_decode(text[text.index("{") :])[0])
    except (ValueError, RecursionError):
        return {}


def labelled_block(sql: str, said: Mapping[str, Any]) -> Block:
    """The block that a reply would have been, had it put its keys in comments."""
    show = said.get("show") or "rows"
    labels = {"show": ", ".join(map(str, show)) if isinstance(show, list) else show, "question": said.get("question")}
    return _block(
        "".join(f"-- {key}: {' '.join(str(value).split())}\n" for key, value in labels.items() if value) + sql
    )


def is_write(sql: str) -> bool:
    return re.match(_COMMENTS + _OTHER_STATEMENT, sql, re.IGNORECASE | re.DOTALL) is not None


def holds_sql(text: str) -> bool:
    return "```" in text or bool(_QUERY_IN_PROSE.match(text) or _VERDICT.match(text))


def _sql(text: str) -> Draft:
    block = _block(text)
    return Draft("sql", block.sql, (block,))


def _block(text: str) -> Block:
    head = cast(re.Match[str], _LEADING_COMMENTS.match(text))[0]
    labels = {label.lower(): value.strip() for label, value in _LABEL.findall(head)}
    sql = (_LABEL.sub("", head) + text.removeprefix(head)).strip().rstrip("; \t\r\n")
    show = tuple(
        item for each in labels.get("show", "").lower().split(",") if _SHOWN.fullmatch(item := each.strip("` ."))
    )
    notes = tuple(map(int, re.findall(r"\d{1,6}", labels["notes"]))) if "notes" in labels else None
    title, question, otherwise, database = (
        labels.get(key, "") for key in ("title", "question", "otherwise", "database")
    )
    return Block(sql, title, question, show or None, notes, otherwise, database.strip("`'\" "))


def _plan(text: str, matches: list[re.Match[str]], expects_several: bool) -> tuple[Block, ...]:
    blocks = []
    for number, match in enumerate(matches):
        block = _block(match["body"])
        before = text[matches[number - 1].end() if number else 0 : match.start()].strip().rpartition("\n")[2]
        comment, heading = re.match(r"--+ *(.+)", block.sql), _HEADING.fullmatch(before)
        title = block.title or (comment[1] if comment else heading[1] if heading else before if expects_several else "")
        title = re.sub(r"(?i)^(?:title|task|query|step) ?\d*: *|^\d+[.)] *", "", title.strip("*#: ")).strip("*: ")[:100]
        blocks.append(replace(block, title=title or (f"Query {number + 1}" if expects_several else "")))
    is_redone = any(_SECOND_THOUGHT.search(block.title) for block in blocks[1:] if block.show is None)
    places = Counter(title for title, _ in {(block.title, block.database) for block in blocks if block.database})
    blocks = [replace(b, title=f"{b.title} in {b.database}") if b.title and places[b.title] > 1 else b for b in blocks]
    plan = {block.title: block for block in blocks}
    return tuple(plan.values()) if len(plan) > 1 and all(plan) and not is_redone else ()
