"""Notes and the links between them."""

from dataclasses import dataclass
from typing import Literal

LinkKind = Literal["supersedes", "conflicts", "depends on"]


@dataclass(frozen=True)
class Node:
    id: str
    title: str
    kind: str
    """A note's kind, or `table` or `file` for what notes depend on."""
    status: str = ""
    text: str = ""
    """Empty for a retired note, whose words must not reach an agent as advice."""


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    kind: LinkKind


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    links: list[Link]
    left_out: int
