"""How far a segment's excess lies outside what chance would give.

Two things show chance: how the segments' shares vary from day to day within the two periods, and how they have moved
between earlier periods. The days give a steadier estimate, and the history sees swings that last a whole period.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from recall.insight.drivers.splits import Array, Effect, Split, excess, shares

_FEWEST_DAYS, _FEWEST_STEPS, _FEWEST_TO_CLIP = 5, 2, 5
_MEDIAN_OF_NORMAL, _CLIPPED_AT = 0.6745, 3
# Neighbouring steps share a period, so each tells less than an independent one.
_FREEDOM_OF_A_STEP = 2 / 3
_MOST_SWING = 4
_TINY = 1e-24


@dataclass(frozen=True)
class Variance:
    of_segments: Array
    freedom: Array | float


@dataclass(frozen=True)
class Pooled:
    """What all the dimensions together show, and one alone has too few segments to."""

    swing: float = 1
    """How many times the days' variance a typical segment has between periods."""
    spread: Variance | None = None
    """A last resort: the variance for a unit of share, taking the typical segment's excess to be chance."""


def pooled_noise(splits: Sequence[Split], effect: Effect) -> Callable[[Split], Pooled]:
    pairs = ((_from_history(split, effect), _from_days(split, effect)) for split in splits)
    ratios = [h.of_segments[k] / d.of_segments[k] for h, d in pairs if h and d and (k := d.of_segments > _TINY).any()]
    swing = max(float(np.concatenate(ratios).clip(max=_MOST_SWING).mean()), 1) if ratios else 1
    return lambda own: Pooled(swing, _spread_among([split for split in splits if split is not own], effect))


def z_scores(split: Split, effect: Effect, pooled: Pooled) -> Array | None:
    """Each segment's excess as a standard normal score. None if nothing tells how large chance is."""
    found = _scaled(split.before, split.after, effect)
    daily, earlier = _from_days(split, effect), _from_history(split, effect)
    if daily is None:
        guessed = pooled.spread and Variance(pooled.spread.of_segments * _sizes(split), pooled.spread.freedom)
        return _as_normal(found, known) if (known := earlier or guessed) else None
    if earlier is None:
        return _as_normal(found, daily)
    usual = pooled.swing * daily.of_segments
    is_unsteady = earlier.of_segments > 2 * usual
    variance = np.where(is_unsteady, earlier.of_segments, np.maximum(usual, (usual + earlier.of_segments) / 2))
    by_days = _as_normal(found, Variance(variance, np.where(is_unsteady, earlier.freedom, daily.freedom)))
    # One bad day, or bills that all go out on the 1st, look like noise among days. History shows that they are not.
    has_history = (split.history[..., 1] != 0).sum(0) >= (split.history[..., 1].sum(-1) != 0).sum()
    by_history = np.where(has_history, _as_normal(found, earlier), 0)
    return np.where(np.abs(by_history) > np.abs(by_days), by_history, by_days)


def _spread_among(splits: Sequence[Split], effect: Effect) -> Variance | None:
    sizes = [_sizes(split) for split in splits]
    own = (_scaled(s.before, s.after, effect)[z > 0] ** 2 / z[z > 0] for s, z in zip(splits, sizes, strict=True))
    squares = np.concatenate([[], *own])
    freedom = (len(squares) - len(splits)) / 2
    return Variance(np.median(squares, keepdims=True) / _MEDIAN_OF_NORMAL**2, freedom) if freedom >= 1 else None


def _scaled(before: Array, after: Array, effect: Effect) -> Array:
    """Free of the metric's size, so that periods and parts of periods can be compared."""
    size = np.abs(after[..., 0]).sum(-1, keepdims=True) if effect == "amount" else 1.0
    return excess(before, after, effect) / np.maximum(size, _TINY)  # type: ignore[no-any-return]


def _from_days(split: Split, effect: Effect) -> Variance | None:
    """The jackknife: each day is left out in turn."""
    if split.days is None:
        return None
    old, new = (days[days[..., 1].sum(-1) != 0] for days in split.days)
    if min(len(old), len(new)) < _FEWEST_DAYS:
        return None
    before, after = old.sum(0), new.sum(0)
    trials = _scaled(before - old, after, effect), _scaled(before, after - new, effect)
    first, second = ((len(each) - 1) * each.var(0) for each in trials)
    squares = first**2 / (len(old) - 1) + second**2 / (len(new) - 1)
    freedom = np.maximum((first + second) ** 2 / np.maximum(squares, _TINY**2), min(len(old), len(new)) - 1)
    return Variance(first + second, freedom)


def _from_history(split: Split, effect: Effect) -> Variance | None:
    has_rows = split.history[..., 1].sum(-1) != 0
    is_step = has_rows[:-1] & has_rows[1:]
    if (count := int(is_step.sum())) < _FEWEST_STEPS:
        return None
    steps = np.abs(_scaled(split.history[:-1][is_step], split.history[1:][is_step], effect))
    if count >= _FEWEST_TO_CLIP:  # An earlier real shift must not hide this one.
        typical = np.median(steps, 0) / _MEDIAN_OF_NORMAL
        steps = np.minimum(steps, np.where(typical > 0, _CLIPPED_AT * typical, np.inf))
    variance = (steps**2).mean(0)
    # A segment that is rare or new has no history of its own, and is given that of the others.
    usual = shares(split.history[has_rows]).mean(0)
    sizes = usual * (1 - usual)
    typical = np.median(variance[sizes > 0] / sizes[sizes > 0]) if (sizes > 0).any() else 0
    return Variance(np.maximum(variance, typical * _sizes(split) / 2), max(count * _FREEDOM_OF_A_STEP, 2))


def _sizes(split: Split) -> Array:
    share = (shares(split.before) + shares(split.after)) / 2
    return share * (1 - share)


def _as_normal(found: Array, variance: Variance) -> Array:
    """Wallace's approximation turns Student's t into a normal score."""
    freedom, squared = variance.freedom, found**2 / np.maximum(variance.of_segments, _TINY)
    return np.sign(found) * np.sqrt(freedom * np.log1p(squared / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)  # type: ignore[no-any-return]
