"""What a request asks for, beyond rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

MAX_QUERIES = 6

ChartKind = Literal["bar", "line", "pie", "scatter", "histogram", "auto"]
DiagramKind = Literal["er", "flow", "tree"]
Analysis = Literal["summary", "trend", "contributors", "outliers", "quality"]


@dataclass(frozen=True)
class Part:
    """One question in a request, and what is to be made of its rows."""

    question: str
    """Without the words about charts and analyses."""
    charts: tuple[ChartKind, ...] = ()
    diagrams: tuple[DiagramKind, ...] = ()
    analyses: tuple[Analysis, ...] = ()
    unknown_charts: tuple[str, ...] = ()
    """Kinds that are asked for and cannot be drawn."""
    sql: str = ""
    """The query that answered it, once it is part of a turn."""

    @property
    def title(self) -> str:
        text = re.sub(r"(?i)^(?:show|tell|give|list)(?: me| us)? ", "", self.question).rstrip("?. ")
        return text[:1].upper() + text[1:]


def merged(parts: Sequence[Part], question: str) -> Part:
    return Part(
        question,
        tuple(kind for part in parts for kind in part.charts),
        tuple(dict.fromkeys(kind for part in parts for kind in part.diagrams)),
        tuple(dict.fromkeys(kind for part in parts for kind in part.analyses)),
        tuple(name for part in parts for name in part.unknown_charts),
    )


def questions_of(parts: Sequence[Part]) -> str:
    return "; ".join(part.question for part in parts if part.question)
