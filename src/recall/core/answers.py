"""What a question gets back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add
from typing import Any, Literal

from recall.core.findings import Finding, Verification, WebPage
from recall.core.notes import Note
from recall.core.queries import AnswerWarning, Result, Row

AnswerStatus = Literal["answered", "partial", "clarify", "unanswerable", "needs_model"]
Origin = Literal["verified", "cache", "model", "schema", "metric", "edited"]


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    model_seconds: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, vars(self).values(), vars(other).values()))


@dataclass(frozen=True, kw_only=True)
class Answer:
    id: str = ""
    """Names it in feedback. Empty when it ran no query."""
    question: str
    status: AnswerStatus
    text: str
    origin: Origin | None = None
    model: str | None = None
    """The model that wrote the SQL or the refusal. None when no model had a part in it."""
    matched: str | None = None
    """The taught or earlier question whose query was reused."""
    suggestions: list[str] = field(default_factory=list)
    """The closest taught questions, when this one needs a model."""
    results: list[Result] = field(default_factory=list)
    charts: list[dict[str, Any]] = field(default_factory=list)
    diagrams: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    verification: Verification = field(default_factory=Verification)
    sources: list[WebPage] = field(default_factory=list)
    """The web pages that the model was shown."""
    confidence: float = 0.0
    confidence_reasons: list[str] = field(default_factory=list)
    warnings: list[AnswerWarning] = field(default_factory=list)
    notes_used: list[Note] = field(default_factory=list)
    usage: Usage = Usage()
    bytes_scanned: int | None = None
    """What warehouses read for it, with Recall's own look-ups. None if no warehouse told."""

    @property
    def sql(self) -> str | None:
        return main_result(self.results).sql or None

    @property
    def columns(self) -> list[str]:
        return main_result(self.results).columns

    @property
    def rows(self) -> list[Row]:
        return main_result(self.results).rows

    def to_pandas(self) -> Any:
        """The main result as a DataFrame, which is empty if there is none."""
        return main_result(self.results).to_pandas()

    json_extras = ("sql", "columns", "rows")


@dataclass(frozen=True)
class Context:
    """What a model would be shown for a question."""

    tables: list[str]
    notes: list[Note]


def joined_results(results: Sequence[Result]) -> list[Result]:
    return [each for each in results if not each.database] if any(each.database for each in results) else []


def main_result(results: Sequence[Result]) -> Result:
    """The first, unless results of several databases were joined. Empty if there is none."""
    return next(iter(joined_results(results)[-1:] or results), Result("", [], [], [], False, 0))


def confidence_band(confidence: float) -> str:
    return "high" if confidence >= 0.8 else "medium" if confidence >= 0.55 else "low"
