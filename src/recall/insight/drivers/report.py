"""The `drivers` finding, and its waterfall chart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from recall.core.findings import Finding
from recall.core.words import counted
from recall.insight.cells import spoken_text
from recall.insight.drivers.premise import Premise
from recall.insight.drivers.ranking import Driver, can_tell_noise
from recall.insight.drivers.splits import Split, excess, parts_of
from recall.insight.figures import Number, total_of
from recall.insight.formats import formatted, signed
from recall.insight.vega.amounts import steps_chart
from recall.insight.vega.specs import Chart, framed, label_of, title_of

NOT_A_CAUSE = "This shows where the change is, not its cause."
_MOST_STEPS, _MOST_NAMED, _MOST_DIMENSIONS_NAMED = 8, 3, 8
_FEW_SEGMENTS, _UNEVEN = 20, 0.5
_LEAST_NOTABLE, _LEAST_BY_LENGTH, _ROUNDING = 0.05, 1 / 3, 1e-4


@dataclass(frozen=True)
class Report:
    premise: Premise
    splits: Sequence[Split]
    skipped: Sequence[str]
    """The dimensions that could not be looked at."""
    lead: Driver | None = None
    within: Driver | None = None
    """Inside the lead's first segment."""
    elsewhere: Driver | None = None

    @property
    def shown(self) -> Split:
        """With no driver, the dimension that is least even, or else the one that is quickest to read."""
        return self.lead.split if self.lead else self._uneven or min(self.splits, key=lambda own: len(own.segments))

    @cached_property
    def _uneven(self) -> Split | None:
        """The one in which a segment has the most of the change beyond its share, if that is half of it."""
        change = float(self.premise.change or 0)

        def most(split: Split) -> float:
            return max(float((excess(split.before, split.after, effect) / change).max()) for effect in split.effects)

        found = max((each for each in self.splits if len(each.segments) <= _FEW_SEGMENTS), key=most, default=None)
        return found if found and most(found) >= _UNEVEN else None

    def finding(self) -> Finding:
        parts, drivers = parts_of(self.shown), [each for each in (self.lead, self.elsewhere) if each]
        values = {
            "change": self.premise.change,
            "dimension": self.shown.dimension,
            "drivers": [part for driver in drivers for part in _named_parts(driver)],
            "within": _named_parts(self.within) if self.within else [],
            "parts": parts,
            "remainder": self._remainder(parts),
            "new": self._notable(Split.is_new),
            "vanished": self._notable(Split.has_vanished),
            "dimensions": [split.dimension for split in self.splits],
            "skipped": list(self.skipped),
        }
        if self.shown.is_ratio:
            values |= {effect: total_of([part[effect] for part in parts]) for effect in ("rate", "mix")}
        return Finding("drivers", " ".join(self._sentences(values)), self.premise.column, values)

    def chart(self) -> Chart:
        split, query, parts = self.shown, self.premise.query, parts_of(self.shown)
        named, key = self.lead.segments if self.lead else [], "rate" if split.is_ratio else "change"
        parts.sort(key=lambda part: (part["segment"] not in named, -abs(part[key])))
        own, rest = (parts, []) if len(parts) <= _MOST_STEPS + 1 else (parts[:_MOST_STEPS], parts[_MOST_STEPS:])
        steps = [(label_of(part["segment"]), part[key]) for part in own]
        steps += [(counted(len(rest), "other"), total_of([part[key] for part in rest]))] if rest else []
        if split.is_ratio:
            steps = [("Mix", total_of([part["mix"] for part in parts])), *((f"Rate in {k}", v) for k, v in steps)]
        steps += [("In no one segment", remainder)] if (remainder := self._remainder(parts)) else []
        chart = steps_chart([_name(split.dimension), "change"], steps, "Whole change", self._form)
        ends = (
            f"{formatted(self.premise.totals[each], self.premise.form)} in {each}"
            for each in (query.baseline, query.period)
        )
        title = f"Change in {title_of(query.metric).lower()} by {_name(split.dimension)}"
        return framed(
            chart | {"title": {"text": title, "subtitle": "From {} to {}".format(*ends)}}, "waterfall", self._form
        )

    @property
    def _form(self) -> str:
        return self.premise.form

    def _remainder(self, parts: Sequence[dict[str, Any]]) -> Number:
        """Distinct counts overlap, and a median is not made of its parts' medians."""
        change, explained = self.premise.change or 0, total_of([part["change"] for part in parts])
        left = total_of([change, -explained])
        # A database rounds the ratios that it gives.
        is_rounding = isinstance(left, float) and abs(left) <= _ROUNDING * abs(float(change))
        return 0 if is_rounding else left

    def _notable(self, test: Callable[[Split, Any], bool]) -> list[dict[str, Any]]:
        """Among many small segments some always come and go, so those are told only for the leading dimension."""
        least = _LEAST_NOTABLE * abs(float(self.premise.change or 0))
        splits = (each for each in self.splits if len(each.segments) <= _FEW_SEGMENTS or each is self.shown)
        parts = ((split, part) for split in splits for part in parts_of(split) if abs(float(part["change"])) >= least)
        return [{"dimension": split.dimension} | part for split, part in parts if test(split, part["segment"])]

    def _sentences(self, values: dict[str, Any]) -> Iterator[str]:
        query, way = self.premise.query, "fall" if (self.premise.change or 0) < 0 else "rise"
        yield from self._lead_sentences(self.lead, way, values) if self.lead else self._even_sentences(way, values)
        for key, opening in (("new", f"New in {query.period}"), ("vanished", f"Vanished in {query.period}")):
            named = (
                f"{_segment(each['dimension'], each)} ({signed(each['change'], self._form)})" for each in values[key]
            )
            yield from [f"{opening}: {', '.join(list(named)[:_MOST_NAMED])}."] if values[key] else ()
        if values["remainder"]:
            left = signed(values["remainder"], self._form)
            yield f"This metric is not a sum of its segments, so {left} is in no one of them."
        if self.skipped:
            yield f"These were too large or too slow to look at: {_listed(self.skipped)}."
        yield NOT_A_CAUSE

    def _even_sentences(self, way: str, values: dict[str, Any]) -> Iterator[str]:
        period, baseline = self.premise.query.period, self.premise.query.baseline
        change, names = float(self.premise.change or 0), _listed([split.dimension for split in self.splits])
        largest = _segment(self.shown.dimension, max(values["parts"], key=lambda part: float(part["change"]) / change))
        if not can_tell_noise(self.splits):
            yield "There are too few days and periods to tell a real shift from noise."
            yield f"The largest part of the {way} is in {largest}."
        elif self._uneven:
            yield f"By {names}, no segment stands out from the noise."
            yield f"The largest part of the {way} is in {largest}, but chance alone could give that."
        elif abs(values["remainder"]) > abs(change) / 2:
            yield f"By {names}, no segment stands out from the noise."
        else:
            yield f"The {way} is spread evenly: by {names}, no segment stands out from the noise."
        if self.premise.is_ordinary:
            yield f"A change of this size is usual from one {period.unit} to the next."
        by_length = float(self.premise.totals[baseline]) * (period.days / baseline.days - 1)
        if not (self.shown.is_ratio or self.premise.remarks) and by_length / change > _LEAST_BY_LENGTH:
            yield f"{period} has {period.days} days, and {baseline} has {baseline.days}."

    def _lead_sentences(self, lead: Driver, way: str, values: dict[str, Any]) -> Iterator[str]:
        opening = "comes from a shift in the mix, in" if lead.effect == "mix" else "is concentrated in"
        yield f"The {way} {opening} {self._told(lead)}."
        if lead.split.is_ratio:
            mix, rate = (signed(values[effect], self._form) for effect in ("mix", "rate"))
            yield f"Mix by {_name(lead.split.dimension)} accounts for {mix}, and the segments' own rates for {rate}."
        if self.elsewhere:
            yield f"Apart from that, it also stands out in {self._told(self.elsewhere)}."
        segment = _segment(lead.split.dimension, _named_parts(lead)[0])
        if self.within and lead.effect == "mix":
            inner = _segment(self.within.split.dimension, _named_parts(self.within)[0])
            yield f"The shift of {segment} is mostly in {inner}."
        elif self.within:
            yield f"Within {segment}, it stands out in {self._told(self.within)}."
        elif len(self.splits) > 1:
            yield f"Within {segment}, no other dimension stands out."

    def _told(self, driver: Driver) -> str:
        return "; and in ".join(self._part_told(driver, part) for part in _named_parts(driver))

    def _part_told(self, driver: Driver, part: dict[str, Any]) -> str:
        segment, amount = _segment(driver.split.dimension, part), part["rate" if driver.effect == "rate" else "change"]
        old, new = (formatted(part[key], self._form) for key in ("before", "after"))
        if driver.effect == "mix":
            shares = f"{part['share_before']:.0%} to {part['share_after']:.0%}"
            return f"{segment}, whose share went from {shares}, with a rate of {old if part['after'] is None else new}"
        size = signed(amount, self._form)
        if whole := driver.split.change:
            of = "the segments' changes" if self._remainder(parts_of(self.shown)) else "the change"
            size += f", or {float(amount) / whole:.0%} of {of}"
        if driver.effect == "rate":
            return f"{segment}, whose own rate went from {old} to {new}: {size}"
        return f"{segment}: {size}, against a usual share of {part['share_before']:.0%}"


def _named_parts(driver: Driver) -> list[dict[str, Any]]:
    parts = {part["segment"]: part for part in parts_of(driver.split)}
    return [{"dimension": driver.split.dimension, "effect": driver.effect} | parts[each] for each in driver.segments]


def _name(dimension: str) -> str:
    return " ".join(word for word, _ in groupby(dimension.replace("_", " ").split()))


def _listed(dimensions: Sequence[str]) -> str:
    named, more = dimensions[:_MOST_DIMENSIONS_NAMED], len(dimensions) - _MOST_DIMENSIONS_NAMED
    return ", ".join(map(_name, named)) + f" and {more} more" * (more > 0)


def _segment(dimension: str, part: dict[str, Any]) -> str:
    return f"{_name(dimension)} = {spoken_text(part['segment'], 'id')}"
