"""One exchange with a chat model."""

from dataclasses import dataclass
from typing import Literal

from recall.core.answers import Usage

Finish = Literal["stop", "length", "blocked"]


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: tuple[Message, ...]
    opening: str = ""
    """Words put in a small model's mouth. Its reply starts with them and ends with the code block they open."""
    vary: bool = False
    """Ask for something other than the likeliest reply, which has already failed."""
    lasting: tuple[Message, ...] = ()
    """How the turns begin for every question on this database. It holds no question and no note."""

    def as_messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, *({"role": t.role, "content": t.text} for t in self.turns)]


GREETING = Prompt("Reply with one word.", (Message("user", "Say ok."),))
"""The cheapest way to see that a model answers."""


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish
    usage: Usage
