"""What a request asks for, beyond rows."""

import re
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

    @property
    def title(self) -> str:
        text = re.sub(r"(?i)^(?:show|tell|give|list)(?: me| us)? ", "", self.question).rstrip("?. ")
        return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Request:
    text: str
    parts: tuple[Part, ...]
    """A part's question is empty where it speaks of the answer before: "as a pie chart"."""
    er_diagram: str = ""
    """The words that ask for one, which may name its tables."""

    @property
    def question(self) -> str:
        """All that it asks of the data."""
        return "; ".join(part.question for part in self.parts if part.question)
