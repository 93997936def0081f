"""dbt's semantic manifest as plain JSON: taken apart into a definition for each metric, and put together again."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlglot import exp

from recall.core.metrics import METRIC_TIME, Definition
from recall.core.schema import Schema, Table
from recall.semantic.expressions import read_expression, with_columns, written_name

Json = dict[str, Any]

_REFERENCE = re.compile(r"\{\{\s*(?:Dimension|Entity)\(\s*['\"](\w+)['\"]\s*\)\s*\}\}")
_FUNCTIONS = {"average": "avg({})", "count_distinct": "count(DISTINCT {})", "sum_boolean": "count(*) FILTER (WHERE {})"}
_PROSE = ("description", "label", "metadata", "config")


def without_prose(value: Any) -> Any:
    """Rewording a description must not look like a change of meaning."""
    if isinstance(value, dict):
        return {key: without_prose(item) for key, item in value.items() if key not in _PROSE and item is not None}
    return [without_prose(item) for item in value] if isinstance(value, list) else value


def project_part(manifest: Json) -> str:
    """All but the metrics and their measures, which each metric's note keeps, so that each has its own history."""
    models = [model | {"measures": []} for model in manifest["semantic_models"]]
    rest = {"semantic_models": models, "project_configuration": manifest["project_configuration"]}
    return json.dumps(without_prose(rest), sort_keys=True)


def definition_of(metric: Json, manifest: Json, project: str) -> Definition:
    """Its formula, table and time are for people and models to read. MetricFlow compiles the JSON."""
    metric, models = without_prose(metric), manifest["semantic_models"]
    metric["type_params"].pop("input_measures", None)  # MetricFlow works these out again.
    names = [each["name"] for each in _inputs(metric, "measure")]
    owned = [(model, each) for model in models for each in model.get("measures") or () if each["name"] in names]
    measures = [without_prose(each) | {"model": model["name"]} for model, each in owned]
    if inline := metric["type_params"].get("metric_aggregation_params"):  # dbt's newer form has no measures.
        own = inline | {"name": metric["name"], "expr": metric["type_params"].get("expr")}
        owned = [(model, own) for model in models if model["name"] == inline["semantic_model"]]
    return Definition(
        formula=_formula(metric, [measure for _, measure in owned]),
        table=relation_name(owned[0][0]["node_relation"]) if owned else "",
        filters=_filters(metric),
        time=_time(*owned[0]) if owned else "",
        dbt=json.dumps({"project": project, "metric": metric, "measures": measures}, sort_keys=True),
    )


def input_metrics(metric: Json) -> list[str]:
    return [each["name"] for each in _inputs(metric, "metric")]


def _inputs(metric: Json, kind: str) -> Iterator[Json]:
    """Its references to measures, or to other metrics."""
    own = metric["type_params"]
    nested = own.get("conversion_type_params", {}) | own.get("cumulative_type_params", {})
    keys = [kind, f"base_{kind}", f"conversion_{kind}", *(["numerator", "denominator"] if kind == "metric" else [])]
    yield from filter(None, map((own | nested).get, keys))
    yield from own.get("metrics", ()) if kind == "metric" else ()


def _filters(holder: Json) -> tuple[str, ...]:
    templates = (each["where_sql_template"] for each in holder.get("filter", {}).get("where_filters", ()))
    return tuple(" ".join(_REFERENCE.sub(r"\1", template).split()) for template in templates)


def corrected_filters(definition: Definition) -> tuple[str, ...]:
    """Those that a person gave in the place of the project's."""
    return () if definition.filters == _filters(json.loads(definition.dbt)["metric"]) else definition.filters


def _time(model: Json, measure: Json) -> str:
    name = measure.get("agg_time_dimension") or (model.get("defaults") or {}).get("agg_time_dimension")
    return next((each.get("expr") or name for each in model["dimensions"] if each["name"] == name), "")


def _formula(metric: Json, measures: Sequence[Json]) -> str:
    own = metric["type_params"]
    totals = [_FUNCTIONS.get(m["agg"], f"{m['agg']}({{}})").format(m.get("expr") or m["name"]) for m in measures]
    inputs = list(_inputs(metric, "metric"))
    if metric["type"] == "conversion":
        steps = [each["name"] for each in (*_inputs(metric, "measure"), *inputs)]
        return f"conversion from {' to '.join(steps)}"
    if metric["type"] == "ratio":
        return " / ".join(f"({text})" if " " in text else text for text in map(_qualified, inputs))
    if metric["type"] == "derived":
        named = ((each.get("alias", each["name"]), _qualified(each)) for each in inputs)
        return ", where ".join([own["expr"], *(f"{alias} is {text}" for alias, text in named if alias != text)])
    text = " ".join([*totals, *map(_qualified, inputs)])
    text += "".join(f" for {test}" for each in _inputs(metric, "measure") for test in _filters(each))
    if snapshot := next(filter(None, (each.get("non_additive_dimension") for each in measures)), None):
        text += f" at the {snapshot['window_choice']} {snapshot['name']}"
    if metric["type"] == "cumulative":
        span = own | own.get("cumulative_type_params", {})
        window = f"the last {_span(span['window'])}" if "window" in span else ""
        text += f" over {window or span.get('grain_to_date', 'all time') + ' to date'}"
    return text


def _qualified(reference: Json) -> str:
    parts = [reference["name"], *(f"for {test}" for test in _filters(reference))]
    parts += [f"{_span(reference['offset_window'])} earlier"] if "offset_window" in reference else []
    parts += [f"at the start of the {reference['offset_to_grain']}"] if "offset_to_grain" in reference else []
    return " ".join(parts)


def _span(window: Json) -> str:
    return f"{window['count']} {window['granularity']}{'s' * (window['count'] != 1)}"


def relation_name(relation: Mapping[str, Any]) -> str:
    return f"{relation['schema_name']}.{relation['alias']}"


def live_table(relation: Mapping[str, Any], schema: Schema) -> Table | None:
    """The database's own name is passed over where it can be: a copy of the warehouse often has another."""
    name = relation_name(relation)
    catalogs = [relation.get("database"), *(home.partition(".")[0] for home in schema.search_path if "." in home)]
    return next(filter(None, (schema.table(f"{catalog}.{name}") for catalog in catalogs)), None) or schema.table(name)


def assembled(project: str, definitions: Sequence[Definition], schema: Schema) -> Json:
    """A whole manifest, with these metrics, for the tables as the live database names them."""
    manifest = json.loads(project) | {"metrics": []}
    models = {model["name"]: model for model in manifest["semantic_models"]}
    for holder in (*models.values(), *manifest["project_configuration"].get("time_spines", ())):
        if table := live_table(holder["node_relation"], schema):
            holder["node_relation"]["relation_name"] = table.qualified_name(schema.sql_dialect)
    for spine in manifest["project_configuration"].get("time_spine_table_configurations", ()):  # Before dbt 1.9.
        if table := schema.table(spine["location"]) or schema.table(spine["location"].partition(".")[2]):
            spine["location"] = table.qualified_name(schema.sql_dialect)
    known: dict[str, Json] = {}
    for definition in definitions:
        stored = json.loads(definition.dbt)
        metric = stored["metric"]
        for measure in stored["measures"]:
            # After an undo, two metrics may hold different versions of one measure.
            if known.get(name := measure["name"], measure) != measure:
                measure |= {"name": f"{name}_of_{metric['name']}", "expr": measure.get("expr", name)}
                for reference in _inputs(metric, "measure"):
                    reference["name"] = measure["name"] if reference["name"] == name else reference["name"]
            if known.setdefault(measure["name"], measure) is measure:
                models[measure["model"]]["measures"].append({k: v for k, v in measure.items() if k != "model"})
        if definition.filters != _filters(metric):
            home = [each["model"] for each in stored["measures"]]
            templates = (as_template(text, manifest, home, schema) for text in definition.filters)
            metric["filter"] = {"where_filters": [{"where_sql_template": each} for each in templates]}
        manifest["metrics"].append(metric)
    return manifest  # type: ignore[no-any-return]


def full_name(name: str, manifest: Json, home: Sequence[str]) -> str:
    """MetricFlow's `customer__region` for `region`, if one dimension fits. The `home` models' own come first."""
    first, *grain = name.lower().replace(".", "__").split("__")
    owners = [
        (model["name"] in home, "__".join([_primary_entity(model), each["name"], *grain]))
        for model in manifest["semantic_models"]
        for each in model["dimensions"]
        if first in (each["name"], each.get("expr")) and first not in _entities(manifest)
    ]
    found = {full for is_home, full in owners if is_home} or {full for _, full in owners}
    return found.pop() if len(found) == 1 else "__".join([first, *grain])


def as_template(condition: str, manifest: Json, home: Sequence[str], schema: Schema) -> str:
    """A plain SQL condition as the Jinja that MetricFlow wants. A brace in a value stays text."""
    times = {d["name"] for model in manifest["semantic_models"] for d in model["dimensions"] if d["type"] == "time"}
    references: list[str] = []

    def marked(column: exp.Column) -> exp.Expr:
        name = re.sub(r"\W", "_", full_name(written_name(column), manifest, home))
        is_time = {*name.split("__")[-2:]} & {METRIC_TIME, *times}
        is_entity = name.rpartition("__")[2] in _entities(manifest)
        references.append(f"{'TimeDimension' if is_time else 'Entity' if is_entity else 'Dimension'}('{name}')")
        return exp.Var(this=f"\0{len(references) - 1}\0")

    sql = with_columns(read_expression(condition, schema.sql_dialect), marked).sql(schema.dialect)
    return re.sub(r"\0(\d+)\0", lambda found: f"{{{{ {references[int(found[1])]} }}}}", sql.replace("{", "{{ '{' }}"))


def _entities(manifest: Json) -> set[str]:
    return {entity["name"] for model in manifest["semantic_models"] for entity in model["entities"]}


def _primary_entity(model: Json) -> str:
    keys = (
        each["name"] for kind in ("primary", "unique", "natural") for each in model["entities"] if each["type"] == kind
    )
    return str(model.get("primary_entity") or next(keys, model["name"]))
