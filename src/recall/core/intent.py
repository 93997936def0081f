"""What a message asks for."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.parts import Part
from recall.core.records import now
from recall.core.schema import Table
from recall.core.turns import Correction, Turn

MAX_QUESTION_LENGTH = 2000

Route = Literal["data", "schema", "follow_up", "again", "explain", "correction", "consent", "refusal", "chat"]
"""`again` and `explain` want the answer before, drawn or worded another way."""

_ROUTE_NAMES: Mapping[Route, str] = {
    **dict.fromkeys(("follow_up", "again", "explain"), "A follow-up"),
    **dict.fromkeys(("consent", "refusal"), "A reply to a proposed correction"),
    "schema": "A schema question",
    "correction": "A correction",
    "chat": "A greeting",
}


@dataclass(frozen=True)
class Chat:
    """What came before a message."""

    last: Turn | None = None
    answered: Sequence[Turn] = ()
    """The last few that ran a query, oldest first. One that has been retired since has lost its SQL."""
    unanswered: Turn | None = None
    """The latest question, if it got no answer. A follow-up is then about that, and not about an answer before it."""
    offered: Sequence[Note] = ()
    """The notes that the person was asked to pick from, as the one that their last message corrects."""


@dataclass(frozen=True, kw_only=True)
class Intent:
    question: str
    """As it was typed. A reply to a question back is joined to the question that it completes."""
    typed: str = ""
    """The message alone, where a model is to read it."""
    standalone: str
    """What is asked of the data, in words that need no earlier question."""
    parts: tuple[Part, ...]
    route: Route = "data"
    chat: Chat = Chat()
    er_diagram: str = ""
    """The words that ask for one, which may name its tables."""
    tables: tuple[Table, ...] = ()
    """Those that a question about the schema names."""
    correction: Correction | None = None
    guess: Correction | None = None
    """What the rules took for a correction, while a model has yet to read it."""
    is_restated: bool = False
    """Whether a model has said that `standalone` needs no earlier turn."""
    restates: str = ""
    """The earlier message, answered without a query, whose answer is to be put more simply."""
    needs_a_model: bool = False
    """Whether a model found it to ask for other pictures or analyses than the rules would. No cache can serve that."""
    entities: Sequence[str] = ()
    databases: tuple[str, ...] = ()
    """Of several databases, the one that it is about, or all that have an equal claim to it."""
    asked_at: datetime = field(default_factory=now)

    @property
    def database(self) -> str:
        return next(iter(self.databases), "")

    @property
    def is_repeat(self) -> bool:
        return self.route in ("again", "explain")

    @property
    def follows(self) -> Turn | None:
        """The answer that it is known to build on."""
        return self.chat.answered[-1] if self.is_repeat or self.route == "follow_up" else None

    @property
    def may_follow(self) -> bool:
        """Whether anything came before it, which its words may lean on unnoticed."""
        return self.chat != Chat()

    def only(self, part: Part) -> "Intent":
        return replace(self, question=part.question, typed="", standalone=part.question, parts=(part,), route="data")

    def report(self) -> tuple[str, Mapping[str, Any]]:
        mentions = f", mentioning {', '.join(self.entities[:5])}" if self.entities else ""
        data = {"route": self.route, "entities": self.entities, "question": self.standalone, "parts": self.parts}
        several = f"{len(self.parts)} questions" if len(self.parts) > 1 else ""
        return f"{several or _ROUTE_NAMES.get(self.route, 'A data question')}{mentions}", data


def clean_question(question: str) -> str:
    """Raises `bad_question` for one that is empty or too long."""
    if len(question) > MAX_QUESTION_LENGTH:
        message = f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION_LENGTH:,}."
        raise RecallError("bad_question", message, "Shorten it. Put background in a knowledge folder (`recall init`).")
    if not any(character.isalnum() for character in question):
        hint = 'Ask something, such as "How many orders are there?"'
        raise RecallError("bad_question", "The question is empty.", hint)
    return printable(question)


def printable(text: str) -> str:
    return " ".join("".join(" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text).split())
