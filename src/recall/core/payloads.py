"""What only some kinds of note hold. `PAYLOADS`, in `notes.py`, says which kind has which."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from recall.core.metrics import Definition, Meaning
from recall.core.schema import TableFacts
from recall.core.turns import Correction, Feedback, Turn


@dataclass(frozen=True)
class Payload:
    since: str = ""
    """When the first version of a corrected note was written."""


@dataclass(frozen=True)
class RulePayload(Payload):
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class MetricPayload(RulePayload):
    definition: Definition | None = None
    """None for a metric that is only prose."""


@dataclass(frozen=True)
class ProjectPayload(Payload):
    """What a dbt project says of the warehouse, apart from its metrics and descriptions."""

    manifest: str = ""
    """The JSON of its semantic models and its time spine."""
    tables: tuple[TableFacts, ...] = ()


@dataclass(frozen=True)
class CodePayload(Payload):
    files: Mapping[str, str] = field(default_factory=dict)
    """The files that it is tied to, each with the content hash that it had then."""


@dataclass(frozen=True)
class TablePayload(Payload):
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class QueryPayload(Payload):
    dialect: str = ""
    aliases: tuple[str, ...] = ()
    basis: tuple[Meaning, ...] = ()
    """The metrics that it computes, as they were defined when it was last found, or said, to be right."""
    disagreements: tuple[str, ...] = ()
    """How it differs from those definitions, where a person has vouched for it all the same."""
    checked: str = ""
    """The fingerprint of the definitions that it was last compared with."""
    proposed: str = ""
    """While it is in review: the same query, rewritten to follow them."""


@dataclass(frozen=True)
class CachePayload(QueryPayload):
    confidence: float = 0.5
    reasons: tuple[str, ...] = ()
    small_model: bool = False
    shaped_for: tuple[str, ...] = ()
    """The analyses and pictures that its query was written for. It answers only a request that has them too."""
    good_on: str = ""
    """The only day on which it holds, if its query fixes a date that its question does not."""
    prose: str = ""
    rows_digest: str = ""
    """Of the rows that a model wrote `prose` about."""


@dataclass(frozen=True)
class LearningPayload(Payload):
    absent: tuple[str, ...] | None = None
    """The table and column that it says do not exist."""
    quotes_values: bool = False


@dataclass(frozen=True)
class FeedbackPayload(Payload):
    """A reader's verdict on an answer, or their correction of a rule."""

    about: str = ""
    answer: Turn | None = None
    feedback: Feedback | None = None
    correction: Correction | None = None
