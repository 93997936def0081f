"""How each thing that a server depends on is doing. No model is called, so it can be asked often."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Literal

from recall.app.wiring import Wiring
from recall.core.errors import RecallError
from recall.core.notes import LEARNING_KINDS, Kind

State = Literal["healthy", "degraded", "unhealthy"]
_KNOWLEDGE: tuple[Kind, ...] = (
    "rule",
    "metric",
    "table",
    "quirk",
    "document",
    "query",
    "convention",
    "decision",
    "bug",
)


@dataclass(frozen=True)
class Check:
    status: State
    detail: str
    count: int | None = None


@dataclass(frozen=True)
class Health:
    status: State
    checks: dict[str, Check]


def check_health(wiring: Wiring) -> Health:
    probes: dict[str, Callable[[Wiring], Check]] = {
        "database": _database,
        "knowledge": partial(_notes, _KNOWLEDGE),
        "learnings": partial(_notes, LEARNING_KINDS),
        "model": _model,
        "embedder": _embedder,
    }
    if wiring.configuration.settings.redis_url:
        probes["redis"] = _redis
    checks = {}
    for name, probe in probes.items():
        try:
            checks[name] = probe(wiring)
        except RecallError as error:
            checks[name] = Check("unhealthy", error.message)
    states = {check.status for check in checks.values()}
    return Health("unhealthy" if "unhealthy" in states else "degraded" if "degraded" in states else "healthy", checks)


def _database(wiring: Wiring) -> Check:
    if wiring.optional_database is None:
        return Check("healthy", "None is set.")
    wiring.catch_up()
    schema = wiring.optional_database.schema()
    return Check("healthy", schema.sql_dialect.title, len(schema.tables))


def _notes(kinds: Collection[Kind], wiring: Wiring) -> Check:
    return Check("healthy", "Notes in use", wiring.store.count(wiring.notes.source, kinds))


def _model(wiring: Wiring) -> Check:
    if wiring.model and wiring.model.is_at_hand:
        return Check("healthy", wiring.model.name)
    is_meant = wiring.configuration.settings.model == "none"
    return Check("healthy" if is_meant else "degraded", "None is ready, so only taught questions are answered.")


def _embedder(wiring: Wiring) -> Check:
    if wiring.embedder is None:
        return Check("healthy", "None is set, so search uses keywords.")
    if wiring.embedder.embed(["health"]) is None:
        return Check("degraded", "It could not be had, so search uses keywords.")
    return Check("healthy", wiring.embedder.name)


def _redis(wiring: Wiring) -> Check:
    if wiring.replicas and wiring.replicas.is_shared():
        return Check("healthy", "Rate limits and result ids are shared.")
    return Check("degraded", "It cannot be reached, so each replica keeps its own rate limits and result ids.")
