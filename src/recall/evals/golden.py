"""Reads a file of questions with known answers."""

import re
from dataclasses import dataclass
from pathlib import Path

from recall.core.errors import RecallError
from recall.core.intent import clean_question
from recall.core.notes import topic_key
from recall.importers.entries import Entry, read_entries
from recall.importers.text import bad_file, read_text

MAX_CASES = 10_000
_FORMATS = (".yaml", ".yml", ".json", ".jsonl")
_HINT = "Write a list in which each item has a question, and its expect, sql or unanswerable: true."
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# "Orders" and "by month" ask for no order. Nor does "top 5", which is about which rows there are.
_ASKS_FOR_ORDER = re.compile(
    r"\b(?:sort(?:ed|ing)?(?! of)|rank(?:ed|ing)?|ordered by|(?<=, )order by|(?:and|then) order by"
    r"|order (?:them|it|the results?) by|(?:a|de)scending|alphabetic\w*|chronologic\w*"
    r"|in (?:\w+ ){0,2}order(?! to)"
    r"|(?:\w+est|most|least|high|low)(?: \w+)? (?:first|to (?:the )?(?:\w+est|most|least|high|low)))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Case:
    question: str
    category: str
    expect: tuple[str, ...]
    sql: tuple[str, ...]
    """Any one of them is right."""
    is_ordered: bool
    is_unanswerable: bool
    line: int


def read_golden(path: Path, encoding: str | None = None) -> tuple[list[Case], list[str]]:
    """The cases, and warnings about what was guessed or not understood. Raises `bad_file`."""
    if path.suffix.lower() not in _FORMATS:
        raise bad_file(path, None, "it is not YAML, JSON or JSON lines", f"Save it as one of {', '.join(_FORMATS)}.")
    warnings: list[str] = []
    top = read_entries(path, read_text(path, encoding, warnings))
    entries = top.items("questions") if isinstance(top.value, dict) and top.find("questions") else top.as_list()
    if not 0 < len(entries) <= MAX_CASES:
        raise bad_file(path, None, f"it holds {len(entries):,} questions, and may hold 1 to {MAX_CASES:,}", _HINT)
    cases: dict[str, Case] = {}
    for entry in entries:
        case = _case(entry)
        # Runs are compared question by question.
        if (earlier := cases.setdefault(topic_key(case.question), case)) is not case:
            raise entry.error(f"this question is also at line {earlier.line}", "Keep one of the two.")
    warnings += [f"{path}, line {line}: {key} is not a known key." for key, line in top.unread_keys()]
    return list(cases.values()), warnings


def _case(entry: Entry) -> Case:
    if not isinstance(entry.value, dict):
        raise entry.error("expected a question with its answer here", _HINT)
    try:
        question = clean_question(entry.text("question"))
    except RecallError as error:
        raise error if error.code == "bad_file" else entry.error(error.message, _HINT) from None
    case = Case(
        question=question,
        category=entry.text("category") or "general",
        expect=tuple(filter(None, entry.texts("expect", "expected", "expected_strings"))),
        sql=tuple(filter(None, entry.texts("sql", "golden_sql"))),
        is_ordered=_flag(entry, "ordered", default=_ASKS_FOR_ORDER.search(question) is not None),
        is_unanswerable=_flag(entry, "unanswerable", default=False),
        line=entry.line,
    )
    if bool(case.expect or case.sql) == case.is_unanswerable:
        raise entry.error(f'"{question}" needs an answer, or else to be unanswerable', _HINT)
    return case


def _flag(entry: Entry, name: str, *, default: bool) -> bool:
    if (text := entry.text(name).lower()) and text not in _FLAGS:
        raise entry.error(f'"{name}" must be true or false', _HINT)
    return _FLAGS.get(text, default)
