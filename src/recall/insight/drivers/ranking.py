"""Finds the segments that explain a change beyond their usual share, and beyond chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from recall.insight.drivers.noise import Pooled, Variance, pooled_noise, z_scores
from recall.insight.drivers.splits import Effect, Split, excess, shares

_FALSE_ALARMS = 0.04
"""The chance of naming any segment at all, where none stands out."""
_LEAST_EXCESS = 0.1
_MOST_SEGMENTS = 5
_PER_FURTHER_SEGMENT = 0.9


@dataclass(frozen=True)
class Driver:
    split: Split
    effect: Effect
    segments: list[Any]
    """The one that explains the most comes first."""
    score: float
    """The share of the change that they explain beyond their usual one, less for each further segment that it takes."""


def best_driver(splits: Sequence[Split], change: float) -> Driver | None:
    """Of two dimensions that tie, the earlier wins."""
    effects = splits[0].effects if splits and change else ()
    noises = {effect: pooled_noise(splits, effect) for effect in effects}
    tries = [(split, effect, noises[effect](split)) for split in splits for effect in effects]
    drivers = filter(None, (_driver(*each, change, _FALSE_ALARMS / len(tries)) for each in tries))
    return max(drivers, key=lambda driver: round(driver.score, 6), default=None)


def can_tell_noise(splits: Sequence[Split]) -> bool:
    first, effect = splits[0], splits[0].effects[0]
    return z_scores(first, effect, pooled_noise(splits, effect)(first)) is not None


def promise(split: Split, change: float) -> float:
    """How likely a closer look is to find something."""
    scores = (z_scores(split, effect, Pooled(spread=Variance(np.ones(1), 1000))) for effect in split.effects)
    return max(float((each * np.sign(change)).max()) for each in scores if each is not None)


def _driver(split: Split, effect: Effect, pooled: Pooled, change: float, chance: float) -> Driver | None:
    """Takes out the strongest segment and looks at the rest again, since its shift moves all their shares."""
    needed = NormalDist().inv_cdf(1 - chance / 2 / max(len(split.segments) - 1, 1))
    rest, places, whole = split, list[int](), excess(split.before, split.after, effect) / change
    while len(places) < _MOST_SEGMENTS and (scores := z_scores(rest, effect, pooled)) is not None:
        own = excess(rest.before, rest.after, effect) / change
        own *= 1 - shares(split.before)[places].sum() if split.is_ratio else 1
        room = 1 if effect == "mix" else 1 - shares(rest.before)
        is_real = (scores * np.sign(change) >= needed) & (own >= _LEAST_EXCESS * room) & (own > 0)
        if not is_real.any():
            break
        # With two segments, one's shift in the mix is the other's. The one that grew is named.
        has_grown = shares(rest.after) > shares(rest.before)
        places.append(int(np.argmax(np.where(is_real, own * (1 + 1e-6 * has_grown), -np.inf))))
        rest = _without(rest, places[-1])
    if not places:
        return None
    explained = whole[places[0]] if effect == "mix" else max(whole[places].sum(), whole[places[0]])
    score = float(explained) * _PER_FURTHER_SEGMENT ** (len(places) - 1)
    return Driver(split, effect, [split.segments[place] for place in places], score)


def _without(split: Split, place: int) -> Split:
    kept = (np.arange(len(split.segments)) != place)[:, None]
    days = split.days and (split.days[0] * kept, split.days[1] * kept)
    return replace(split, before=split.before * kept, after=split.after * kept, history=split.history * kept, days=days)
