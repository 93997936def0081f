"""What a sample of each table shows: which columns hold personal data, and which values the others hold."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from recall.core.errors import RecallError
from recall.core.pii.columns import CHECKED_VALUES, needs_sample, why_personal
from recall.core.pii.text import scrub
from recall.core.queries import Limits, Row
from recall.core.schema import Column, ColumnProfile, Schema, Table, TableProfile
from recall.core.words import phrases, words
from recall.database.capped import CappedSource
from recall.database.key_masks import KeyMasks
from recall.database.outlines import Outline, Outlines, Subject
from recall.sql.guard import Policy
from recall.sql.views import inherited_masks

_SAMPLE = Limits(rows=5000, seconds=2, cost=0)
_KEY_SAMPLE = Limits(rows=CHECKED_VALUES, seconds=2, cost=0)
_FRESH_SECONDS = 60
_SAMPLING_SECONDS, _INDEXING_SECONDS = 2, 0.3
_INDEXED_VALUES, _MOST_HOLDERS = 100, 10
_LONGEST_VALUE = 80
_MOST_CATEGORIES = 30


@dataclass
class _Sample:
    taken_at: float
    reasons: Mapping[str, str]
    """Why each masked column is masked."""
    values: Mapping[str, list[str]]
    """Of the columns that are not masked."""
    profile: TableProfile | None = None

    @property
    def masked(self) -> frozenset[str]:
        return frozenset(self.reasons)


class Profiles:
    """Holds for one version of the schema. Samples lazily, and never reads a big table in full."""

    def __init__(self, source: CappedSource, schema: Schema, keyed: Schema, policy: Policy) -> None:
        """`keyed` is the schema with its inferred keys."""
        self.schema = schema
        self._source = source
        self._policy = policy
        self._key_masks = KeyMasks(keyed, policy, self._read_key)
        self._outlines = Outlines(source, schema, policy)
        self._samples: dict[str, _Sample] = {}
        self._holders: dict[str, set[str]] = defaultdict(set)
        """The value index: by a value's words, the tables whose samples had it."""
        self._unindexed = list(reversed(schema.tables))

    def for_question(self, text: str, likeliest: Sequence[Table], allowed: Schema) -> dict[str, TableProfile]:
        """Of the likeliest tables, and of any other that is known to hold a value that the text names.

        Each question also samples a few more tables, until all are in the value index.
        """
        profiles = self.within_budget(likeliest)
        deadline = time.monotonic() + _INDEXING_SECONDS
        while self._unindexed and time.monotonic() < deadline:
            with suppress(IndexError):  # Another thread took the last one.
                table = self._unindexed.pop()
                if table.kind == "table" and self._policy.allows(table) and table.sql_name not in self._samples:
                    self.of(table)
                    self._samples.pop(table.sql_name, None)  # Only its place in the index is kept.
        holding = sorted({name for phrase in phrases(text) for name in self._holders.get(phrase, ())} - profiles.keys())
        return profiles | self.within_budget(list(filter(None, map(allowed.table, holding[:_MOST_HOLDERS]))))

    def within_budget(self, tables: Sequence[Table]) -> dict[str, TableProfile]:
        """Those in hand, and as many others as can be sampled in the time. Only these have an `outline`."""
        deadline = time.monotonic() + _SAMPLING_SECONDS
        samples = ((t, self._recent_sample(t)) for t in tables if time.monotonic() < deadline or self._fresh_sample(t))
        taken = [
            (Subject(table, sample.masked, sample.values), self._profile(table, sample)) for table, sample in samples
        ]
        # All at once, so that the time goes to the first tables, in whatever order a prompt lists them.
        outlines = cache(lambda: self._outlines.within_budget([subject for subject, _ in taken]))

        def outline(table: Table) -> Outline:
            return outlines().get(table.sql_name, {})

        return {each.table.sql_name: replace(profile, outline=partial(outline, each.table)) for each, profile in taken}

    def masked(self, table: Table) -> frozenset[str]:
        return self._recent_sample(table).masked if self._policy.mask else frozenset()

    def mask_reasons(self, table: Table) -> Mapping[str, str]:
        return self._recent_sample(table).reasons

    def of(self, table: Table) -> TableProfile:
        return self._profile(table, self._recent_sample(table))

    def _profile(self, table: Table, sample: _Sample) -> TableProfile:
        if sample.profile is None:
            columns = {name: self._column_profile(values) for name, values in sample.values.items()}
            sample.profile = TableProfile(columns, sample.masked)
            for value in (value for column in columns.values() for value in column.values[:_INDEXED_VALUES]):
                self._holders[" ".join(words(value))].add(table.sql_name)
        return sample.profile

    def _fresh_sample(self, table: Table) -> _Sample | None:
        sample = self._samples.get(table.sql_name)
        return sample if sample and time.monotonic() - sample.taken_at < _FRESH_SECONDS else None

    def _recent_sample(self, table: Table) -> _Sample:
        if sample := self._fresh_sample(table):
            return sample
        # Dates that are kept as text may be in any format, which a model must see to write a filter.
        kinds = ("text", "time") if self.schema.sql_dialect.keeps_dates_as_text else ("text",)
        rows = self._read(table, columns := [c for c in table.columns if c.kind in kinds or needs_sample(c)])
        values = {column.name: [row[index] for row in rows or () if row[index]] for index, column in enumerate(columns)}
        masked = self._mask_reasons(table, values)
        shown = {c.name: values[c.name] for c in columns if c.kind in kinds and c.name not in masked}
        sample = _Sample(time.monotonic(), masked, shown)
        # An empty table costs nothing to look at again, and may be filled at any moment.
        if rows != []:
            self._samples[table.sql_name] = sample
        return sample

    def _mask_reasons(self, table: Table, values: Mapping[str, list[str]]) -> dict[str, str]:
        if not self._policy.mask:
            return {}
        reasons = self._key_masks.of(table, values)
        if table.definition:
            reasons |= dict.fromkeys(inherited_masks(table, self.schema, self.masked), "it shows a masked column")
        elif table.kind == "view":
            namesakes = (column.name for column in table.columns if column.name.lower() in self._listed_names)
            reasons |= dict.fromkeys(namesakes, "its view cannot be read, and mask_columns has a column of this name")
        reasons |= {c.name: why for c in table.columns if (why := why_personal(c, values.get(c.name, [])))}
        reasons |= dict.fromkeys(self._policy.always_masked(table), "it is in mask_columns")
        exempt = self._policy.never_masked(table)
        return {name: why for name, why in reasons.items() if name not in exempt}

    @cached_property
    def _listed_names(self) -> set[str]:
        return {name.lower() for table in self.schema.tables for name in self._policy.always_masked(table)}

    def _column_profile(self, values: Sequence[str]) -> ColumnProfile:
        counts = Counter(values)
        kept = [value for value, _ in counts.most_common() if len(value) <= _LONGEST_VALUE]
        if self._policy.mask:
            kept = [value for value in kept if scrub(value) == value]
        is_category = len(kept) == len(counts) <= _MOST_CATEGORIES and len(counts) < len(values) * 0.7
        return ColumnProfile(tuple(kept), is_category)

    def _read_key(self, table: Table, column: Column) -> list[str]:
        return [value for (value,) in self._read(table, [column], _KEY_SAMPLE) or () if value]

    def _read(self, table: Table, columns: Sequence[Column], limits: Limits = _SAMPLE) -> list[Row] | None:
        """None for a view that is too slow or not yet filled. It goes without a profile."""
        try:
            return self._source.sample(table, columns, limits) if columns else None
        except RecallError as error:
            if error.code == "connection_failed":
                raise
            return None
