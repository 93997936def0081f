"""What code found in rows, and how an answer compares with its request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from recall.core.queries import Result

FindingKind = Literal["summary", "trend", "change", "contributors", "outliers", "quality", "drivers", "flow", "tree"]


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    text: str
    column: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The figures behind the text, not rounded."""


@dataclass(frozen=True)
class Explanation:
    """Where a metric's change lies."""

    findings: Sequence[Finding]
    caveats: Sequence[str] = ()
    """The sentences of the findings that any account of them must keep."""
    charts: Sequence[dict[str, Any]] = ()
    results: Sequence[Result] = ()


@dataclass(frozen=True)
class Verification:
    delivered: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    """Why each of `missing` is missing."""

    @property
    def asked(self) -> list[str]:
        return [*self.delivered, *self.missing]

    @property
    def ok(self) -> bool:
        return not self.missing

    json_extras = ("asked", "ok")


@dataclass(frozen=True)
class WebPage:
    title: str
    url: str
    text: str = field(repr=False)
