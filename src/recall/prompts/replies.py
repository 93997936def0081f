"""Reads a model's reply: a query, a refusal, or a question back."""

import re
from dataclasses import dataclass
from typing import Literal

from recall.core.chat import Reply
from recall.core.errors import RecallError

# Some chat templates open the thinking themselves, so only its end is in the reply.
_THINKING = re.compile(r"\A\s*<(think(?:ing)?)>.*?(?:</\1>|\Z)|\A.*?^</think>", re.DOTALL | re.MULTILINE)
_VERDICT = re.compile(r"^[\s*`#>-]*(UNANSWERABLE|CLARIFY)\b[*`]*:?[*`]*\s*(.*)", re.DOTALL | re.MULTILINE)
_LANGUAGE = r"(?:sql|postgres(?:ql)?|pgsql|psql|sqlite3?|duckdb|mysql|mariadb|trino|presto)"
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
_LABEL = re.compile(r"^[ \t]*--[ \t]*(title|question):(.*)\n", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(r"(?:#+ |\*\*|\d+[.)] |(?i:title|task|query|step) ?\d*: )(.+)")
_SECOND_THOUGHT = re.compile(r"\b(?:corrected|fixed|revised|alternative(?:ly)?|actually|rather|sorry)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    kind: Literal["sql", "unanswerable", "clarify"]
    text: str
    blocks: tuple[tuple[str, str], ...] = ()
    """A plan's queries, each after its title."""
    question: str = ""
    """A follow-up, as the model put it in full."""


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
    queries = [block["body"] for block in blocks if _STATEMENT.match(block["body"])]
    if not queries and (verdict := _VERDICT.search(text)):
        reason = verdict[2].strip("`* \n")
        return Draft("clarify" if verdict[1] == "CLARIFY" else "unanswerable", reason)
    if plan := _plan(text, [block for block in blocks if block["body"] in queries], expects_several):
        return Draft("sql", plan[-1][1], plan)
    # A model that writes several without titles has corrected itself, so the last one stands.
    if candidates := queries or [block["body"] for block in blocks if block["sql"]]:
        return _sql(candidates[-1])
    if in_prose := _QUERY_IN_PROSE.search(text):
        return _sql(in_prose[0])
    if _STATEMENT.match(text):
        return _sql(text)
    return Draft("clarify" if text.endswith("?") else "unanswerable", text)


def is_write(sql: str) -> bool:
    return re.match(_COMMENTS + _OTHER_STATEMENT, sql, re.IGNORECASE | re.DOTALL) is not None


def holds_sql(text: str) -> bool:
    return "```" in text or bool(_QUERY_IN_PROSE.match(text) or _VERDICT.match(text))


def _sql(text: str) -> Draft:
    labels = {label.lower(): value.strip() for label, value in _LABEL.findall(text)}
    return Draft("sql", _LABEL.sub("", text).strip().rstrip("; \t\r\n"), question=labels.get("question", ""))


def _plan(text: str, blocks: list[re.Match[str]], expects_several: bool) -> tuple[tuple[str, str], ...]:
    titled = []
    for number, block in enumerate(blocks):
        before = text[blocks[number - 1].end() if number else 0 : block.start()].strip().rpartition("\n")[2]
        comment, heading = re.match(r"\s*--+ *(.+)", block["body"]), _HEADING.fullmatch(before)
        title = comment[1] if comment else heading[1] if heading else before if expects_several else ""
        title = re.sub(r"(?i)^(?:title|task|query|step) ?\d*: *|^\d+[.)] *", "", title.strip("*#: ")).strip("*: ")[:100]
        titled.append((title or (f"Query {number + 1}" if expects_several else ""), _sql(block["body"]).text))
    is_redone = any(_SECOND_THOUGHT.search(title) for title, _ in titled[1:])
    plan = dict(titled)
    return tuple(plan.items()) if len(plan) > 1 and all(plan) and not is_redone else ()
