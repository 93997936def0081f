"""Step 1: what kind of question this is. No model is asked."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import dropwhile
from typing import Any, Literal

from recall.agent.deps import Deps
from recall.agent.intent.follow_ups import asks_to_explain, grounded_turns, is_follow_up, parts_of, standalone_question
from recall.agent.intent.parts import merged, picked_rows, read_request
from recall.core.errors import RecallError
from recall.core.notes import PastAnswer, now
from recall.core.requests import Request
from recall.core.schema import Schema, Table
from recall.core.words import name_words, terms
from recall.curation.corrections import PROPOSAL, Correction, is_no, is_yes, read_correction

MAX_QUESTION_LENGTH = 2000
_RECENT_MESSAGES = 20

Route = Literal["data", "schema", "follow_up", "again", "explain", "correction", "consent", "refusal", "chat"]
"""`again` and `explain` want the answer before, drawn or worded another way."""

_ROUTE_NAMES: Mapping[Route, str] = {
    **dict.fromkeys(("follow_up", "again", "explain"), "A follow-up"),
    **dict.fromkeys(("consent", "refusal"), "A reply to a proposed correction"),
    "schema": "A schema question",
    "correction": "A correction",
    "chat": "A greeting",
}
_CHAT = re.compile(
    r"(?:(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|thanks?(?: you)?(?: a lot)?|bye|help"
    r"|who are you|what can (?:you do|i ask))\W*",
    re.IGNORECASE,
)
_SCHEMA = re.compile(
    r"(?:(?:what|which) tables (?:are there|exist|do (?:we|you|i) have|are (?:available|in (?:the|this|my) database))"
    r"|(?:list|show)(?: me)?(?: all)?(?: the)? (?:tables|schema)"
    r"|(?:describe|explain) (?:the|this|my) (?:schema|database)"
    r"|(?:describe|explain|tell me about|what(?: is|'s) (?:stored )?in) (?:the )?(?:table (\S+?)|([\w\". ]+?) table)"
    r"|(?:describe|explain) ([\w\".]+?)|what does the ([\w\". ]+?) table (?:contain|hold|store)"
    r"|(?:(?:what|which) (?:columns|fields) (?:does|are in)"
    r"|(?:what are|list|show(?: me)?) the (?:columns|fields) (?:of|in))"
    r" (?:the )?([\w\". ]+?)(?: table)?(?: have)?"
    r"|how (?:are|is|do|does) (.+?) (?:and (.+?) (?:related?|connect(?:ed)?|link(?:ed)?|join(?:ed)?)(?: to each other)?"
    r"|(?:related?|connect(?:ed)?|link(?:ed)?|join(?:ed)?) (?:to|with) (.+?))"
    r"|(?:(?:what is|what's|explain|describe|show(?: me)?) the )?(?:relation(?:ship)?s?|links?) between (.+?) and (.+?)"
    r"|how (?:do|can) (?:i|we) join (.+?) (?:and|to|with) (.+?))[?.!\s]*",
    re.IGNORECASE,
)
_NEW_QUESTION = re.compile(r"(?:how|what|which|who|when|where|why|list|show|count)\b(?: \S+){2,}", re.IGNORECASE)
_ENTITY = re.compile(
    r"""(?<!\w)["'“‘]([^"'”’]+)["'”’](?!\w)|(\d[\d,./:-]*\d|\d)""" r"""|(?<=[\w,] )([A-Z]\w+(?: [A-Z]\w+)*)"""
)


@dataclass(frozen=True)
class Intent:
    question: str
    """As it was typed."""
    route: Route
    request: Request
    standalone: str
    """What is asked of the data, in words that need no earlier question."""
    entities: list[str] = field(default_factory=list)
    history: list[PastAnswer] = field(default_factory=list)
    """Oldest first, and only for a message that leans on them."""
    earlier: list[PastAnswer] = field(default_factory=list)
    """The same, for a message that does not seem to. A large model sees them, and may know better."""
    tables: tuple[Table, ...] = ()
    """Those that a question about the schema names."""
    correction: Correction | None = None
    asked_at: datetime = field(default_factory=now)

    def report(self) -> tuple[str, Mapping[str, Any]]:
        mentions = f", mentioning {', '.join(self.entities[:5])}" if self.entities else ""
        parts = self.request.parts
        data = {"route": self.route, "entities": self.entities, "question": self.standalone, "parts": parts}
        kind = _ROUTE_NAMES.get(self.route, "A data question") if len(parts) < 2 else f"{len(parts)} questions"
        return f"{kind}{mentions}", data


def clean_question(question: str) -> str:
    """Raises `bad_question` for one that is empty or too long."""
    if len(question) > MAX_QUESTION_LENGTH:
        message = f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION_LENGTH:,}."
        raise RecallError("bad_question", message, "Shorten it. Put background in a knowledge folder (`recall init`).")
    printable = "".join(" " if unicodedata.category(character) in ("Cc", "Cs") else character for character in question)
    if not any(character.isalnum() for character in printable):
        raise RecallError(
            "bad_question", "The question is empty.", 'Ask something, such as "How many orders are there?"'
        )
    return " ".join(printable.split())


def parse_query(question: str, session: str, deps: Deps, fresh: bool = False) -> Intent:
    if deps.database.hides_part_of(question):
        raise RecallError(
            "refused",
            "The question holds personal data or a secret. That is masked, so it cannot be searched for.",
            "Ask by name or id instead, or list the column in the unmask_columns setting.",
        )
    request, entities = read_request(question), ["".join(groups) for groups in _ENTITY.findall(question)]
    intent = Intent(question, "data", request, request.question or question, entities)
    recent = deps.store.answers(deps.source, session=session, limit=_RECENT_MESSAGES) if session else []
    if fresh:  # A follow-up that is tried again follows on from what it followed before, and not from itself.
        recent = list(dropwhile(lambda past: past.follow_up and past.question == question, recent))
    if recent and recent[0].origin == PROPOSAL and (is_yes(question) or is_no(question)):
        proposed = Correction(**recent[0].details)
        route: Route = "consent" if is_yes(question) else "refusal"
        return replace(intent, route=route, correction=proposed, history=grounded_turns(recent, deps.notes))
    if _CHAT.fullmatch(question):
        return replace(intent, route="chat")
    if correction := read_correction(question):
        return replace(intent, route="correction", correction=correction)
    if (tables := _tables_asked_about(intent.standalone, deps.database.schema())) is not None or not request.parts:
        return replace(intent, route="schema", tables=tables or ())
    if recent and recent[0].origin == "clarify" and not _NEW_QUESTION.match(question):
        return parse_query(clean_question(f"{recent[0].question} ({question})"), "", deps)
    leans_back = is_follow_up(question) or asks_to_explain(question) or not request.question
    history = grounded_turns(recent, deps.notes) if leans_back or deps.has_large_model else []
    return _following(intent, history) if history and leans_back else replace(intent, earlier=history)


def asked_again(intent: Intent, past: PastAnswer) -> Intent:
    """An earlier request, to be answered afresh."""
    request = Request(past.standalone, tuple(parts_of(past)))
    return Intent(intent.question, "data", request, past.standalone)


def _following(intent: Intent, history: list[PastAnswer]) -> Intent:
    last, own = history[-1], merged(intent.request.parts, intent.request.question)
    if asks_to_explain(intent.question):
        return replace(asked_again(intent, last), route="explain", history=history)
    earlier = parts_of(last)
    own = replace(own, question=own.question or picked_rows(intent.question, own, earlier[-1]))
    # The chart of the answer before is drawn again, unless something else is asked for.
    wishes = own if own.charts or own.diagrams or own.analyses or len(earlier) > 1 else earlier[0]
    if not own.question:
        request = Request(last.standalone, (*earlier[:-1], replace(wishes, question=earlier[-1].question)))
        return replace(intent, route="again", request=request, standalone=last.standalone, history=history)
    request = replace(intent.request, parts=(replace(wishes, question=own.question),))
    standalone = standalone_question(last.standalone, own.question)[-MAX_QUESTION_LENGTH:]
    return replace(intent, route="follow_up", request=request, standalone=standalone, history=history)


def _tables_asked_about(question: str, schema: Schema) -> tuple[Table, ...] | None:
    """None unless it is about the schema: "how are price and rating related" is about the data."""
    if not (asked := _SCHEMA.fullmatch(question)):
        return None
    tables = [_find_table(name, schema) for name in asked.groups() if name]
    return tuple(table for table in tables if table) if all(tables) else None


def _find_table(name: str, schema: Schema) -> Table | None:
    wanted = terms(" ".join(name_words(re.sub(r"(?i) tables?$", "", name))))
    alike = (table for table in schema.tables if terms(" ".join(name_words(table.name))) == wanted)
    return schema.table(name) or next(alike, None)
