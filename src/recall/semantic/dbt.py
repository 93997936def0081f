"""Has MetricFlow write the SQL for dbt's metrics, so that their numbers equal dbt's."""

import json
import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

from recall.core.errors import RecallError
from recall.core.metrics import METRIC_TIME, Definition, Dimension, MetricQuery
from recall.core.notes import Note
from recall.core.schema import Schema
from recall.semantic.compiled import WEIGHT, Compiled
from recall.semantic.dbt_manifest import (
    Json,
    as_template,
    assembled,
    corrected_filters,
    full_name,
    input_metrics,
    live_table,
)
from recall.semantic.dbt_weights import adds_up, with_weight
from recall.semantic.expressions import bad_metric, read_expression
from recall.sql.composing import all_of

_RENDERERS = {
    "bigquery": ("big_query", "BigQuerySqlPlanRenderer"),
    "clickhouse": ("clickhouse", "ClickHouseSqlPlanRenderer"),
    "snowflake": ("snowflake", "SnowflakeSqlPlanRenderer"),
    "duckdb": ("duckdb_renderer", "DuckDbSqlPlanRenderer"),
    "postgres": ("postgres", "PostgresSQLSqlPlanRenderer"),
    "trino": ("trino", "TrinoSqlPlanRenderer"),
}
_LONGEST_MESSAGE = 500
# MetricFlow numbers its subqueries through state that all its engines share.
_LOCK = threading.RLock()


def require_metricflow(schema: Schema) -> None:
    if schema.dialect not in _RENDERERS:
        message = f"dbt's metrics are compiled by MetricFlow, which cannot write SQL for {schema.dialect}."
        hint = "Define the metrics in a knowledge folder (docs/metrics.md)."
        raise bad_metric(message, hint)
    if not find_spec("metricflow"):
        hint = "Install the extra: run `pip install '.[dbt]'` in Recall's folder."
        raise RecallError("missing_package", "dbt's metrics need MetricFlow, which is not installed.", hint)


def stored_part(note: Note) -> Json:
    assert note.definition is not None
    return json.loads(note.definition.dbt)  # type: ignore[no-any-return]


class DbtMetrics:
    """The metrics of one project."""

    def __init__(self, project: str, notes: Sequence[Note], schema: Schema) -> None:
        self._project, self._schema = project, schema
        self._notes = {stored_part(note)["metric"]["name"]: note for note in notes}
        self._models = {model["name"] for model in json.loads(project)["semantic_models"]}
        self._weighing: dict[str, Any] = {}
        """For a metric's name, an engine that also knows its weight."""

    def built_on(self, note: Note, within: tuple[str, ...] = ()) -> list[Note]:
        """The note, and those of the metrics beneath it. Raises `bad_metric` if one is gone."""
        stored = stored_part(note)
        if gone := [each["model"] for each in stored["measures"] if each["model"] not in self._models]:
            raise bad_metric(f"The dbt project no longer has its semantic model, {gone[0]}.")
        for condition in corrected_filters(note.definition or Definition()):
            read_expression(condition, self._schema.sql_dialect)
        found = [note]
        for name in input_metrics(stored["metric"]):
            if name not in self._notes or name in within:
                hint = f"Define {name} in the dbt project, and load it again."
                raise bad_metric(f'It is built on "{name}", which MetricFlow no longer compiles.', hint)
            found += self.built_on(self._notes[name], (*within, name))
        return list({each.id: each for each in found}.values())

    def compile(self, query: MetricQuery, notes: Sequence[Note]) -> Compiled:
        return self._compile(query, notes, "")

    def weighted(self, query: MetricQuery, note: Note) -> Compiled | None:
        name = stored_part(note)["metric"]["name"]
        if name not in self._weighing:
            with self._compiling():
                manifest = with_weight(self._manifest, name, self._schema.sql_dialect)
                self._weighing[name] = manifest and self._new_engine(manifest)
        return self._compile(query, [note], name) if self._weighing[name] else None

    def _compile(self, query: MetricQuery, notes: Sequence[Note], weighted: str) -> Compiled:
        names = [stored_part(note)["metric"]["name"] for note in notes]
        used = list({each.id: each for note in notes for each in self.built_on(note)}.values())
        _check_cumulative(query, used)
        home = [measure["model"] for note in used for measure in stored_part(note)["measures"]]
        with self._compiling():
            from metricflow.engine.metricflow_engine import MetricFlowQueryRequest, OutputColumnOrderMode

            groups = [full_name(name, self._manifest, home) for name in query.group_by]
            request = MetricFlowQueryRequest.create(
                metric_names=[*names, WEIGHT] if weighted else names,
                group_by_names=groups,
                order_by_names=groups,
                time_constraint_start=datetime.fromisoformat(query.start) if query.start else None,
                time_constraint_end=datetime.fromisoformat(query.end) if query.end else None,
                where_constraints=[as_template(text, self._manifest, home, self._schema) for text in query.where],
                output_column_order_mode=OutputColumnOrderMode.INPUT_ORDER,
            )
            explained = (self._weighing[weighted] if weighted else self._engine).explain(request)
        notices = (*_widening(query, explained.query_spec.time_range_constraint), *_readings(query, used))
        stored = {part["metric"]["name"]: part for part in map(stored_part, used)}
        adds = (*(adds_up(name, stored, self._schema.sql_dialect) for name in names), *[True] * bool(weighted))
        # The guard refuses this clause of ClickHouse's, and its source has the setting on anyway.
        sql = explained.sql_statement.without_descriptions.sql.removesuffix("\nSETTINGS join_use_nulls = 1")
        return Compiled(sql, tuple(used), notices, adds=adds)

    def dimensions(self, note: Note) -> list[Dimension]:
        self.built_on(note)
        with self._compiling():
            found = self._engine.simple_dimensions_for_metrics([stored_part(note)["metric"]["name"]])
        models = {model["name"]: model for model in self._manifest["semantic_models"]}
        dimensions = {}
        for each in found:
            model = models.get(each.semantic_model_reference and each.semantic_model_reference.semantic_model_name)
            table = live_table(model["node_relation"], self._schema) if model else None
            column = table.column(each.expr or each.name) if table else None
            stored = (table.sql_name, column.name) if table and column else ("", "")
            name = "__".join([*(link.element_name for link in each.entity_links), each.name])
            dimensions[name] = Dimension(name, each.type.value == "time", *stored)
        return sorted(dimensions.values(), key=lambda each: (each.name != METRIC_TIME, each.name.count("__")))

    def filter_of(self, note: Note) -> str:
        home = [measure["model"] for measure in stored_part(note)["measures"]]
        conditions = note.definition.filters if note.definition else ()
        return all_of(
            [text if "{{" in text else as_template(text, self._manifest, home, self._schema) for text in conditions]
        )

    @cached_property
    def _manifest(self) -> Json:
        """Without the broken metrics, any one of which would keep MetricFlow from reading the rest."""
        whole: dict[str, Note] = {}
        for note in self._notes.values():
            with suppress(RecallError):
                whole |= {each.id: each for each in self.built_on(note)}
        return assembled(self._project, [note.definition for note in whole.values() if note.definition], self._schema)

    @cached_property
    def _engine(self) -> Any:
        return self._new_engine(self._manifest)

    def _new_engine(self, manifest: Json) -> Any:
        from metricflow.engine.metricflow_engine import MetricFlowEngine
        from metricflow.protocols.sql_client import SqlEngine
        from metricflow_semantics.model.dbt_manifest_parser import parse_manifest_from_dbt_generated_manifest
        from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup

        for package in ("metricflow", "metricflow_semantics", "metricflow_semantic_interfaces"):
            logging.getLogger(package).setLevel(logging.CRITICAL)  # It logs each error that it also raises.
        module, renderer = _RENDERERS[self._schema.dialect]
        # It only writes SQL. Recall runs that, behind the guard.
        client: Any = SimpleNamespace(
            sql_engine_type=SqlEngine[self._schema.dialect.upper()],
            sql_plan_renderer=getattr(import_module(f"metricflow.sql.render.{module}"), renderer)(),
        )
        parsed = parse_manifest_from_dbt_generated_manifest(json.dumps(manifest))
        return MetricFlowEngine(SemanticManifestLookup(parsed), client)

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        require_metricflow(self._schema)
        try:
            with _LOCK:
                yield
        except RecallError:
            raise
        except Exception as error:  # Besides its own errors, it raises assertions and pydantic's.
            said = re.search(r"Message:\s*(.+?)(?:Query Input:|Issue Location:|\Z)", str(error), re.DOTALL)
            message = " ".join((said[1] if said else str(error)).split())[:_LONGEST_MESSAGE]
            hint = "`recall metrics --describe` lists a metric's dimensions."
            raise bad_metric(f"MetricFlow cannot compile this: {message}", hint) from error


def _check_cumulative(query: MetricQuery, notes: Sequence[Note]) -> None:
    """MetricFlow writes SQL for this that does not run."""
    if (query.start or query.end) and not any(name.lower().startswith(METRIC_TIME) for name in query.group_by):
        for note in (note for note in notes if stored_part(note)["metric"]["type"] == "cumulative"):
            message = f'"{note.topic}" is cumulative, so it has a value for each day and no total for a period.'
            raise bad_metric(message, f"Ask for it by day or by month, or group it by {METRIC_TIME}__month.")


def _widening(query: MetricQuery, span: Any) -> Iterator[str]:
    if span is None:
        return
    ends = (("from", query.start, span.start_time), ("to", query.end, span.end_time))
    if moved := [f"{word} {used:%Y-%m-%d}" for word, asked, used in ends if asked and asked != f"{used:%Y-%m-%d}"]:
        yield f"MetricFlow counts whole periods, so the rows run {' '.join(moved)}."


def _readings(query: MetricQuery, notes: Sequence[Note]) -> Iterator[str]:
    is_coarse = any(re.search(r"__(?:week|month|quarter|year)$", name.lower()) for name in query.group_by)
    for metric in (stored_part(note)["metric"] for note in notes):
        if is_coarse and metric["type"] == "cumulative":
            day = metric["type_params"].get("cumulative_type_params", {}).get("period_agg", "first")
            reading = "averaged over each period's days" if day == "average" else f"read on each period's {day} day"
            yield f'"{metric["name"]}" is cumulative, and is {reading}.'
