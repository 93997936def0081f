"""Step 1: what kind of question this is. No model is asked."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

from recall.agent.toolkit import Toolkit
from recall.core.errors import RecallError
from recall.core.notes import PastAnswer, now

MAX_QUESTION_LENGTH = 2000
_REMEMBERED_TURNS = 3

Route = Literal["data", "schema", "follow_up", "chat"]

_CHAT = re.compile(
    r"(?:(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|thanks?(?: you)?(?: a lot)?|bye|help"
    r"|who are you|what can (?:you do|i ask))\W*",
    re.IGNORECASE,
)
_SCHEMA = re.compile(
    r"(?:(?:what|which) tables (?:are there|exist|do (?:we|you|i) have|are (?:available|in (?:the|this|my) database))"
    r"|(?:list|show)(?: me)?(?: all)?(?: the)? (?:tables|schema)|describe the (?:schema|database)"
    r"|(?:describe|explain) (?:the )?(?:table (?P<after>\S+?)|(?P<before>[\w\". ]+?) table)"
    r"|(?:what|which) columns (?:does|are in) (?:the )?(?P<owner>[\w\".]+?)(?: table)?(?: have)?)[?.!\s]*",
    re.IGNORECASE,
)
_FOLLOW_UP = re.compile(
    r"^(?:and|but|only|just|now|also|instead|same|without|except|excluding|(?:what|how) about)\b"
    r"|^(?:in|for|from|since|by|per|sort by|order by)(?: [^\s,]+){1,4}$"
    # A pronoun later in a question usually points at a noun in that question.
    r"|^(?:\S+ ){0,3}(?:of|are|were|do|did|for|among|show|list|sort|group|split|break) (?:those|these|them|they|it)\b"
    r"|\b(?:the same|instead)\W*$|^(?:\S+ ){0,2}(?:break|split|show|sort|group|is|was|about) that\b",
    re.IGNORECASE,
)
_NEW_QUESTION = re.compile(r"(?:how|what|which|who|when|where|why|list|show|count)\b(?: \S+){2,}", re.IGNORECASE)
_ENTITY = re.compile(r"""(?<!\w)["'“‘]([^"'”’]+)["'”’](?!\w)|(\d[\d,./:-]*\d|\d)|(?<=[\w,] )([A-Z]\w+(?: [A-Z]\w+)*)""")  # noqa: RUF001


@dataclass(frozen=True)
class Intent:
    question: str
    route: Route
    entities: list[str]
    history: list[PastAnswer]
    """Oldest first, and only for a follow-up."""
    about_table: str = ""
    asked_at: datetime = field(default_factory=now)

    @property
    def search_text(self) -> str:
        """A follow-up says too little to be searched for alone."""
        return " ".join([*(past.question for past in self.history), self.question])

    def report(self) -> tuple[str, Mapping[str, Any]]:
        mentions = f", mentioning {', '.join(self.entities[:5])}" if self.entities else ""
        data = {name: value for name, value in asdict(self).items() if name in ("route", "entities")}
        return f"A {self.route.replace('_', '-')} question{mentions}", data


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


def parse_query(question: str, session: str, tools: Toolkit) -> Intent:
    if tools.database.hides_part_of(question):
        raise RecallError(
            "refused",
            "The question holds personal data or a secret. That is masked, so it cannot be searched for.",
            "Ask by name or id instead, or list the column in the unmask_columns setting.",
        )
    entities = ["".join(groups) for groups in _ENTITY.findall(question)]
    if _CHAT.fullmatch(question):
        return Intent(question, "chat", [], [])
    if asked := _SCHEMA.fullmatch(question):
        return Intent(question, "schema", entities, [], asked["after"] or asked["before"] or asked["owner"] or "")
    recent = tools.store.answers(tools.source, session=session, limit=_REMEMBERED_TURNS) if session else []
    if recent and recent[0].origin == "clarify" and not _NEW_QUESTION.match(question):
        return Intent(clean_question(f"{recent[0].question} ({question})"), "data", entities, [])
    answered = [past for past in recent if past.sql]
    if answered and _FOLLOW_UP.search(question):
        # The thread goes back only as far as the last question that stood on its own.
        length = next((index + 1 for index, past in enumerate(answered) if not past.follow_up), len(answered))
        return Intent(question, "follow_up", entities, answered[:length][::-1])
    return Intent(question, "data", entities, [])
