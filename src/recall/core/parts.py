"""What a request asks for, beyond rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

MAX_QUERIES = 6
JOINED = "*"
"""In place of a database's name, for a query that reads earlier ones' rows. No database can have this name."""

ChartKind = Literal[
    "bar", "stacked_bar", "grouped_bar", "line", "pie", "scatter", "histogram", "heatmap", "box", "waterfall", "number",
    "auto",
]  # fmt: skip
DiagramKind = Literal["er", "flow", "tree"]
Analysis = Literal["summary", "trend", "contributors", "outliers", "quality"]

_CHART_NAMES: Mapping[str, ChartKind] = {
    **{kind.replace("_", " "): kind for kind in get_args(ChartKind) if kind != "auto"},
    "stacked column": "stacked_bar",
    "grouped column": "grouped_bar",
    "column": "bar",
    "area": "line",
    "donut": "pie",
    "doughnut": "pie",
    "heat map": "heatmap",
}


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
    database: str = ""
    """Where that ran, if there were several to choose from."""

    @property
    def title(self) -> str:
        text = re.sub(r"(?i)^(?:show|tell|give|list)(?: me| us)? ", "", self.question).rstrip("?. ")
        return text[:1].upper() + text[1:]


def chart_name(kind: ChartKind) -> str:
    names = {"auto": "chart", "histogram": "histogram", "heatmap": "heatmap", "box": "box plot", "number": "big number"}
    return names.get(kind, f"{kind.replace('_', ' ')} chart")


def charts_named(names: str) -> tuple[ChartKind, ...]:
    """The kinds in a text that is known to hold nothing but charts' names."""
    found = (_CHART_NAMES[name] for name in re.findall(rf"\b(?:{'|'.join(_CHART_NAMES)})", names.replace("_", " ")))
    return tuple(dict.fromkeys(found))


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
