"""What a query's SQL says of its result, whatever the columns are called."""

from dataclasses import dataclass
from typing import Literal

from recall.core.metrics import Grain


@dataclass(frozen=True)
class Output:
    kind: Literal["aggregate", "time", "key", "value"] = "value"
    """A `time` is made from a row's date or time, and a `value` is anything else of a single row."""
    adds: bool | None = None
    """Whether the sum over the result's rows means something. None where the SQL cannot tell."""
    stored_as: str = ""
    """The name of the stored column that it shows."""
    is_group: bool = False
    """Whether the rows were grouped by it."""
    is_percent: bool = False
    grain: Grain | None = None
    pattern: str = ""
    """The strftime pattern that a time was written with."""


@dataclass(frozen=True)
class Layout:
    outputs: tuple[Output, ...] = ()
    """Empty if the SQL could not be followed."""
    is_grouped: bool = False
    is_top: bool = False
    """Whether a LIMIT picks its rows by something other than their time."""
