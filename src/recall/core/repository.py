"""What a repository shows, and what a change to it breaks."""

from dataclasses import dataclass, field
from typing import Literal

from recall.core.words import terms

EvidenceKind = Literal["instructions", "decision record", "document", "manifest", "code", "commit"]


@dataclass(frozen=True)
class Passage:
    kind: EvidenceKind
    path: str
    """From the project's root. A commit's is `commit:` and its short hash."""
    line: int
    heading: str
    text: str

    @property
    def terms(self) -> frozenset[str]:
        return terms(f"{self.path.rpartition('.')[0]} {self.heading} {self.text}")


@dataclass(frozen=True)
class Import:
    module: str
    line: int


@dataclass(frozen=True)
class IndexedFile:
    path: str
    digest: str
    passages: tuple[Passage, ...]
    imports: tuple[Import, ...] = ()


@dataclass(frozen=True, order=True)
class Outdated:
    """A place that repeats a retired rule. It carries none of that text."""

    path: str
    line: int
    topic: str
    """Of the note that holds now, or that was forgotten."""


@dataclass(frozen=True)
class Edit:
    """A file, or a stretch of one, as a change leaves it."""

    path: str
    text: str
    added: frozenset[int]
    """The numbers of the new lines."""
    first_line: int = 1


@dataclass(frozen=True)
class Violation:
    topic: str
    rule: str
    problem: str
    path: str = ""
    """Empty for a command."""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path and self.line else self.path or "The command"
        return f'{place} {self.problem}, against "{self.topic}": {self.rule}'


@dataclass(frozen=True)
class Verdict:
    violations: list[Violation]
    unchecked: list[str]
    """A sentence for each check that could not be finished."""
    checks: int
    """How many checks were in force."""
    warnings: list[Violation] = field(default_factory=list)
    """Of the checks that only warn."""
    problems: list[str] = field(default_factory=list)
    """A sentence for each note that cannot apply, such as one whose folder is gone."""

    @property
    def ok(self) -> bool:
        return not self.violations and not self.unchecked

    json_extras = ("ok",)
