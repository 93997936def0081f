"""Conversations as they were shown, so that a person can come back to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from recall.core.notes import now


@dataclass(frozen=True)
class Session:
    id: str
    title: str
    updated_at: datetime


@dataclass(frozen=True)
class Exchange:
    """A message and what came of it, as JSON."""

    prompt: str
    steps: Sequence[Mapping[str, Any]]
    answer: Mapping[str, Any] | None
    error: Mapping[str, Any] | None
    asked_at: datetime = field(default_factory=now)
