"""The metrics that are in use, against one schema: their names, their SQL and their dimensions."""

import hashlib
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache

from recall.core.errors import RecallError
from recall.core.keys import with_facts
from recall.core.metrics import METRIC_TIME, Dimension, Meaning, Metric, MetricQuery
from recall.core.notes import Kind, Note, topic_key
from recall.core.payloads import ProjectPayload
from recall.core.schema import Schema, TableFacts
from recall.semantic.compiled import Compiled
from recall.semantic.dbt import DbtMetrics, stored_part
from recall.semantic.dimensions import Reach
from recall.semantic.expressions import bad_metric
from recall.semantic.formulas import Expander
from recall.semantic.native import compile_native
from recall.semantic.totals import read_totals
from recall.sql.names import did_you_mean

CATALOG_KINDS: tuple[Kind, ...] = ("metric", "dbt_project")
_KEPT_CATALOGS, _KEPT_QUERIES = 32, 512


class Catalog:
    def __init__(self, notes: Sequence[Note], schema: Schema) -> None:
        self._projects = {note.topic: note.payload_as(ProjectPayload) for note in notes if note.kind == "dbt_project"}
        self.facts: tuple[TableFacts, ...] = tuple(each for own in self._projects.values() for each in own.tables)
        self.schema = with_facts(schema, self.facts)
        metrics = [note for note in notes if note.kind == "metric"]
        # Where a name has a meaning for each of several scopes, only the general one can be asked for by name.
        namesakes = Counter(note.key for note in metrics)
        self.metrics = [note for note in metrics if note.scope is None or namesakes[note.key] == 1]
        self.compile = lru_cache(_KEPT_QUERIES)(self._compile)
        self._reach, self._project = cache(self._new_reach), cache(self._new_project)
        self._expander = Expander(self.schema, self.find, [note.topic for note in self.metrics])
        self._totals: dict[str, Compiled | RecallError] = {}
        self._meanings: dict[str, Meaning] = {}
        self._dimensions: dict[str, list[Dimension]] = {}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that could change whether a query agrees with the definitions. Empty without any."""
        defined = sorted(repr((note.key, note.definition, note.synonyms)) for note in self.metrics if note.definition)
        said = repr((defined, sorted(self._projects.items()), self.schema.fingerprint))
        return hashlib.sha256(said.encode()).hexdigest()[:12] if defined else ""

    @cached_property
    def _by_name(self) -> Mapping[str, Note]:
        """A synonym that two metrics share names neither."""
        pairs = [(key, note) for note in self.metrics for key in set(map(topic_key, note.synonyms))]
        uses = Counter(key for key, _ in pairs)
        return {key: note for key, note in pairs if uses[key] == 1} | {note.key: note for note in self.metrics}

    def find(self, name: str) -> Note | None:
        return self._by_name.get(topic_key(name))

    def require(self, name: str) -> Note:
        if note := self.find(name):
            return note
        hint = did_you_mean(name, (note.topic for note in self.metrics)) or "`recall metrics` lists them."
        raise RecallError("unknown_metric", f'There is no metric "{name[:200]}".', hint)

    def total(self, note: Note) -> Compiled | RecallError:
        """The query for the metric over all its rows, or why it is only prose."""
        if note.id not in self._totals:
            try:
                self._totals[note.id] = self._compile_notes(MetricQuery(()), [note])
            except RecallError as error:
                # One that looks back in time has no total.
                self._totals[note.id] = self._by_day(note) or error
        return self._totals[note.id]

    def recipe(self, name: str) -> object:
        """Stands for all that the metric is compiled from. While it is the same, so is the metric's SQL."""
        if (note := self.find(name)) is None:
            return None
        with suppress(RecallError):
            if project := _project_of(note):
                return self._projects.get(project), [each.definition for each in self._project(project).built_on(note)]
        return self.meaning(name)

    def problem(self, note: Note) -> str:
        return total.message if isinstance(total := self.total(note), RecallError) else ""

    def timing_problem(self, note: Note) -> str:
        """Why the time column that it names cannot be used."""
        try:
            if note.definition and note.definition.time:
                self._compile_notes(MetricQuery((), (METRIC_TIME,)), [note])
        except RecallError as error:
            return error.message
        return ""

    def meaning(self, name: str) -> Meaning | None:
        note = self.find(name)
        if note is None or isinstance(total := self.total(note), RecallError):
            return None
        if note.id not in self._meanings:
            by_day = self._by_day(note)
            timing = sorted(read_totals(by_day.sql, self.schema).grouped) if by_day else []
            self._meanings[note.id] = Meaning(note.topic, total.sql, tuple(timing))
        return self._meanings[note.id]

    def dimensions(self, note: Note) -> list[Dimension]:
        """What the metric can be grouped and filtered by, the nearest first."""
        if note.id not in self._dimensions:
            self._dimensions[note.id] = [] if self.problem(note) else self._find_dimensions(note)
        return self._dimensions[note.id]

    def describe(self, note: Note) -> Metric:
        dimensions = [each.name for each in self.dimensions(note)]
        return Metric(note.topic, note.text, note.version, list(note.synonyms), dimensions, self.problem(note))

    def restarts(self, name: str) -> bool:
        """Whether it is a running total that starts again, as "month to date" does."""
        note = self.require(name)
        own = stored_part(note)["metric"]["type_params"] if _project_of(note) else {}
        return bool(own.get("grain_to_date") or own.get("cumulative_type_params", {}).get("grain_to_date"))

    def dbt_filter(self, note: Note) -> str:
        """A dbt metric's filters, as its project would write them."""
        return self._project(_project_of(note)).filter_of(note)

    def weighted(self, query: MetricQuery) -> Compiled | None:
        """One ratio or average, with a last column for how much each group counts towards it. None for an amount."""
        note = self.require(query.metrics[0])
        if project := _project_of(note):
            return self._project(project).weighted(query, note)
        formula = self._expander.expand(note)
        return (
            compile_native(query, [formula, weight], self.schema, self._reach) if (weight := formula.weight) else None
        )

    def _compile(self, query: MetricQuery) -> Compiled:
        """Raises `unknown_metric`, `bad_metric`, or `unknown_column` for a dimension."""
        notes = [self.require(name) for name in query.metrics]
        for note in notes:
            if isinstance(error := self.total(note), RecallError):
                raise bad_metric(f'"{note.topic}" is only prose, and cannot be run. {error.message}', error.hint)
        if len({note.id for note in notes}) < len(notes):
            raise bad_metric("One metric is asked for twice.", "Name each once.")
        return self._compile_notes(query, notes)

    def _compile_notes(self, query: MetricQuery, notes: Sequence[Note]) -> Compiled:
        project, *others = {_project_of(note) for note in notes}
        if others:
            raise bad_metric("A dbt project's metrics cannot share a query with others.", "Ask for them separately.")
        if project:
            return self._project(project).compile(query, notes)
        return compile_native(query, [self._expander.expand(note) for note in notes], self.schema, self._reach)

    def _by_day(self, note: Note) -> Compiled | None:
        with suppress(RecallError):
            return self._compile_notes(MetricQuery((), (METRIC_TIME,)), [note])
        return None

    def _find_dimensions(self, note: Note) -> list[Dimension]:
        if project := _project_of(note):
            return self._project(project).dimensions(note)
        measures = self._expander.expand(note).measures
        reaches = [self._reach(table) for table in dict.fromkeys(measure.table for measure in measures)]
        shared = [each for reach in reaches for each in reach.dimensions() if all(r.has(each) for r in reaches)]
        timed = [Dimension(METRIC_TIME, is_time=True)] if self._by_day(note) else []
        return [*timed, *{each.name: each for each in shared}.values()]

    def _new_reach(self, name: str) -> Reach:
        table = self.schema.table(name)
        assert table is not None
        return Reach(table, self.schema)

    def _new_project(self, name: str) -> DbtMetrics:
        if name not in self._projects:
            raise bad_metric(f"Its dbt project, {name}, is not loaded.", "Run `recall load` on the project.")
        notes = [note for note in self.metrics if _project_of(note) == name]
        return DbtMetrics(self._projects[name].manifest, notes, self.schema)


def _project_of(note: Note) -> str:
    return stored_part(note)["project"] if note.definition and note.definition.dbt else ""


_catalogs: dict[object, tuple[Schema, Catalog]] = {}
_lock = threading.Lock()


def catalog_of(notes: Sequence[Note], schema: Schema) -> Catalog:
    """The same one for the same notes and schema, so that nothing is compiled twice."""
    key = id(schema), frozenset((note.id, note.changed_at) for note in notes)
    with _lock:
        # The schema is kept too, so that its id cannot pass to another.
        _catalogs[key] = kept = _catalogs.pop(key, None) or (schema, Catalog(notes, schema))
        if len(_catalogs) > _KEPT_CATALOGS:
            del _catalogs[next(iter(_catalogs))]
    return kept[1]
