"""Files of questions with their SQL."""

import re
from collections.abc import Iterator
from pathlib import Path

from recall.core.notes import Note
from recall.importers.entries import Entry
from recall.importers.text import bad_file

_HINT = "Put `-- question: ...` on the line above each query, and end each query with a semicolon."
_PIECE = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/) | (?P<end>;) | (?P<space>\s+)
      | (?P<code>[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'|"[^"]*"|(?P<tag>\$\w*\$).*?(?P=tag)|\w+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUESTION = re.compile(r"(?:question|q)\s*:\s*(.*)", re.IGNORECASE)
_DASH_OPENING = re.compile(r"<query[ _](?:name|description)>|</query>", re.IGNORECASE)
_DASH_FIELD = r"<query[ _]{0}>(.*?)</query[ _]{0}>"


def query_note(question: str, sql: str) -> Note:
    question = " ".join(question.split())
    return Note(kind="query", topic=question, text=question, sql=sql.strip().rstrip("; \n"), authority="curated")


def query_notes(entry: Entry) -> Iterator[tuple[int, Note]]:
    """From JSON or YAML: objects with `question` and `sql`, alone or under `queries`."""
    for item in entry.items("queries") or [entry]:
        yield item.line, query_note(item.required_text("question"), item.required_text("sql", "query"))


def read_query_file(path: Path, text: str) -> Iterator[tuple[int, Note]]:
    for line, comments, sql in _statements(text):
        questions = _questions(comments)
        if not questions:
            raise bad_file(path, line, "this query has no question", _HINT)
        if not sql:
            raise bad_file(path, line, f'"{questions[0]}" has no query', _HINT)
        for question in questions:
            yield line, query_note(question, sql)


def _statements(text: str) -> Iterator[tuple[int, list[str], str]]:
    """Each statement's line, the comment lines above it, and its text. A new question ends the one before it."""
    comments: list[str] = []
    start = end = -1
    line = first_line = 1
    for piece in _PIECE.finditer(text + "\n"):
        remark = [part.strip(" \t\u00a0-*/") for part in piece[0].splitlines()] if piece["comment"] else []
        opens_next = any(_QUESTION.match(part) or _DASH_OPENING.match(part) for part in remark)
        if start >= 0 and (piece["end"] or opens_next):
            yield first_line, comments, text[start:end]
            comments, start = [], -1
        if piece["code"]:
            first_line, start = (first_line, start) if start >= 0 else (line, piece.start())
            end = piece.end()
        elif start < 0:
            is_own_line = not text[text.rfind("\n", 0, piece.start()) + 1 : piece.start()].strip()
            comments += remark if is_own_line else []
            comments += [""] if piece["space"] and piece[0].count("\n") > 1 else []
        line += piece[0].count("\n")
    if start >= 0:
        yield first_line, comments, text[start:end]
    elif any(_QUESTION.match(comment) for comment in comments):
        yield text.rstrip().count("\n") + 1, comments, ""


def _questions(comments: list[str]) -> list[str]:
    """Each `question:` line; else Dash's description or name; else the last paragraph of comments."""
    if marked := [match[1] for comment in comments if (match := _QUESTION.match(comment)) and match[1]]:
        return marked
    block = "\n".join(comments)
    for name in ("description", "name"):
        if tagged := re.search(_DASH_FIELD.format(name), block, re.IGNORECASE | re.DOTALL):
            return [tagged[1].replace("_", " ") if name == "name" else tagged[1]]
    paragraph = re.sub(r"</?query>|^=+$", "", block, flags=re.MULTILINE).strip().rpartition("\n\n")[2]
    return [paragraph] if paragraph else []
