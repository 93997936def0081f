"""Answers that are pinned together, as they are stored and as they are shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from recall.core.answers import Answer
from recall.core.queries import Result
from recall.core.records import new_id, now
from recall.core.turns import Turn

MOST_TILES, MOST_DASHBOARDS = 50, 1000
TileStatus = Literal["current", "in_review", "failed"]


@dataclass(frozen=True, kw_only=True)
class Pin:
    id: str = field(default_factory=new_id)
    title: str
    turn: Turn
    """A copy, which outlasts its conversation. It says what the number rested on when it was pinned."""
    is_wide: bool = False


@dataclass(frozen=True, kw_only=True)
class Dashboard:
    id: str = field(default_factory=lambda: new_id() + new_id())
    """Long enough not to be guessed, since its link opens it for a tenant."""
    title: str
    tenant: str = ""
    author: str = ""
    owner: str = ""
    """The name of the key that made it. Empty without a key."""
    tiles: tuple[Pin, ...] = ()
    changed_at: datetime = field(default_factory=now)
    reported: Mapping[str, str] = field(default_factory=dict)
    """What each digest's triggers last saw, so that none tells the same news twice."""


@dataclass(frozen=True)
class Revision:
    """One change to a note that a tile rests on."""

    topic: str
    version: int
    was: str
    """Empty for a new note."""
    text: str
    author: str
    reason: str
    at: datetime


@dataclass(frozen=True)
class Restated:
    before: list[Result]
    """Today's data under the old definition, so that any difference is the definition's. Empty if that cannot run."""
    changes: list[Revision]


@dataclass(frozen=True)
class Fault:
    code: str
    message: str
    hint: str


@dataclass(frozen=True, kw_only=True)
class Tile:
    id: str
    title: str
    question: str
    is_wide: bool
    status: TileStatus
    answer: Answer | None = None
    """None if it failed. It has no rows while the tile is in review."""
    restated: Restated | None = None
    error: Fault | None = None
    is_filtered: bool = False
    """Whether the dashboard's period applies to it."""


@dataclass(frozen=True)
class OpenDashboard:
    id: str
    title: str
    author: str
    can_change: bool
    start: str
    end: str
    tiles: list[Tile]
