"""Whether a dbt metric adds up, and if it is a ratio or an average, what its groups are weighted by."""

from collections.abc import Mapping
from contextlib import suppress

from sqlglot import exp

from recall.core.dialect import Dialect
from recall.core.errors import RecallError
from recall.semantic.compiled import WEIGHT
from recall.semantic.dbt_manifest import Json
from recall.semantic.expressions import divisor_of, is_linear, read_expression

_ADDING = ("sum", "count", "sum_boolean")


def adds_up(name: str, stored: Mapping[str, Json], dialect: Dialect) -> bool:
    """`stored` has each metric's JSON and measures, by its name."""
    metric = stored[name]["metric"]
    if metric["type"] == "simple":
        return all(each["agg"] in _ADDING and not each.get("non_additive_dimension") for each in _totals(stored[name]))
    if metric["type"] != "derived" or (formula := _formula(metric, dialect)) is None:
        return False
    inputs = {each.get("alias", each["name"]): each["name"] for each in metric["type_params"]["metrics"]}
    return is_linear(formula, lambda leaf: leaf.name in inputs and adds_up(inputs[leaf.name], stored, dialect))


def with_weight(manifest: Json, name: str, dialect: Dialect) -> Json | None:
    """The manifest with one more metric, `WEIGHT`. None if the metric is an amount."""
    metric = next(each for each in manifest["metrics"] if each["name"] == name)
    own, models = metric["type_params"], manifest["semantic_models"]
    conversion, kind = own.get("conversion_type_params", {}), "derived"
    if single := own.get("denominator") or conversion.get("base_metric"):
        parts = {"expr": single.get("alias", single["name"]), "metrics": [single]}
    elif base := conversion.get("base_measure"):
        kind, parts = "simple", {"measure": base}
    elif metric["type"] == "derived" and (formula := _formula(metric, dialect)) and (divisor := divisor_of(formula)):
        named = {each.name for each in divisor.find_all(exp.Column)}
        inputs = [each for each in own["metrics"] if each.get("alias", each["name"]) in named]
        parts = {"expr": divisor.sql(dialect.name), "metrics": inputs}
    elif metric["type"] == "simple" and (inline := own.get("metric_aggregation_params")) and not own.get("measure"):
        if _is_amount(inline):
            return None
        kind, parts = "simple", own | {"metric_aggregation_params": _counting(inline), "expr": _one(own, name)}
    elif metric["type"] == "simple":
        model, measure = next(
            (m, each) for m in models for each in m["measures"] if each["name"] == own["measure"]["name"]
        )
        if _is_amount(measure):
            return None
        counted = _counting(measure) | {"name": WEIGHT, "expr": _one(measure, measure["name"])}
        models = [each | {"measures": [*each["measures"], counted]} if each is model else each for each in models]
        kind, parts = "simple", {"measure": own["measure"] | {"name": WEIGHT}}
    else:
        return None
    weight = metric | {"name": WEIGHT, "type": kind, "type_params": parts}
    return manifest | {"semantic_models": models, "metrics": [*manifest["metrics"], weight]}


def _totals(stored: Json) -> list[Json]:
    inline = stored["metric"]["type_params"].get("metric_aggregation_params")
    return [inline] if inline else list(stored["measures"])


def _is_amount(measure: Json) -> bool:
    return measure["agg"] in (*_ADDING, "count_distinct", "min", "max")


def _counting(measure: Json) -> Json:
    return {key: value for key, value in measure.items() if key != "agg_params"} | {"agg": "sum"}


def _one(holder: Json, name: str) -> str:
    return f"CASE WHEN ({holder.get('expr') or name}) IS NULL THEN 0 ELSE 1 END"


def _formula(metric: Json, dialect: Dialect) -> exp.Expr | None:
    with suppress(RecallError):
        return read_expression(metric["type_params"]["expr"], dialect)
    return None
