"""Fourteen months of generated payments, with a known change planted in the last, June 2025."""

from dataclasses import dataclass

import duckdb
import numpy as np

from tests.support.metrics import write_knowledge

SIZES = {"region": 4, "channel": 3, "plan": 3, "product": 12, "device": 2}
SCENARIOS = ("one segment", "two segments", "a rate", "a mix shift", "an even fall", "nothing")
METRICS = [
    {"name": "fees", "table": "payments", "formula": "sum(fee)", "time": "paid_on"},
    {"name": "average fee", "table": "payments", "formula": "avg(fee)", "time": "paid_on"},
    {"name": "payers", "table": "payments", "formula": "count(DISTINCT payer_id)", "time": "paid_on"},
    {"name": "fees per payer", "formula": "fees / payers"},
    {"name": "median fee", "table": "payments", "formula": "median(fee)", "time": "paid_on"},
]
_MONTHS = np.arange("2024-05", "2025-08", dtype="datetime64[M]")
_PLAN_PRICES = np.array([1, 3, 8])


@dataclass
class Planted:
    metric: str
    causes: set
    """Of (dimension, segment, effect)."""
    columns: dict

    def write(self, path):
        payments = self.columns  # noqa: F841  (DuckDB reads it by this name.)
        labels = ", ".join(f"'{name} ' || {name} AS {name}" for name in SIZES)
        with duckdb.connect(path) as connection:
            connection.execute(
                "CREATE TABLE payments AS SELECT payer_id, DATE '1970-01-01' + day::INTEGER AS paid_on, "
                f"{labels}, fee::DECIMAL(12, 2) AS fee FROM payments"
            )
        return path


def plant(scenario, seed, rows=2000, spread=0.5, swing=0.0, months=14):
    """`rows` a month. Fees are lognormal with `spread`, and each segment's volume swings monthly by `swing`."""
    random = np.random.default_rng(seed)
    usual = {name: random.dirichlet(np.full(size, 8)) for name, size in SIZES.items()}
    prices = {name: random.uniform(0.8, 1.2, size) for name, size in SIZES.items()} | {"plan": _PLAN_PRICES}
    names = [str(name) for name in random.choice(list(SIZES), 2)]
    picks = [(name, int(random.choice(SIZES[name], p=usual[name]))) for name in names]
    while scenario == "two segments" and (picks[0] == picks[1] or {picks[0][0], picks[1][0]} == {"device"}):
        picks[1] = "region", int(random.integers(SIZES["region"]))
    picks = picks[: {"two segments": 2, "one segment": 1, "a rate": 1}.get(scenario, 0)]
    parts = []
    for start, end in zip(_MONTHS[-months - 1 : -1], _MONTHS[-months:], strict=True):
        count, is_last = random.poisson(rows), end == _MONTHS[-1]
        shares = {name: own * random.lognormal(0, swing, len(own)) for name, own in usual.items()}
        if is_last and scenario == "a mix shift":
            shares["plan"] = shares["plan"] * [2, 1, 1]
        part = {name: random.choice(len(own), count, p=own / own.sum()) for name, own in shares.items()}
        fee = 10 * random.lognormal(0, spread, count) * np.prod([prices[name][part[name]] for name in SIZES], axis=0)
        kept = np.full(count, 0.8 if is_last and scenario == "an even fall" else 1.0)
        for name, segment in picks if is_last else ():
            (fee if scenario == "a rate" else kept)[part[name] == segment] *= 0.4
        days = random.integers(*(each.astype("datetime64[D]").astype(int) for each in (start, end)), count)
        part |= {"fee": fee, "day": days, "payer_id": random.integers(rows, size=count)}
        is_kept = random.random(count) < kept
        parts.append({name: values[is_kept] for name, values in part.items()})
    causes = {(name, f"{name} {segment}", "rate" if scenario == "a rate" else "amount") for name, segment in picks}
    return Planted(
        "average fee" if scenario in ("a rate", "a mix shift") else "fees",
        {("plan", "plan 0", "mix")} if scenario == "a mix shift" else causes,
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
    )


def load_metrics(recall):
    recall.load(write_knowledge(METRICS))
    return recall


def named_drivers(answer):
    found = (part for finding in answer.findings if finding.kind == "drivers" for part in finding.values["drivers"])
    return [(part["dimension"], part["segment"], part["effect"]) for part in found]
