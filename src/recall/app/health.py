"""How each thing that Recall depends on is doing.

A server's checks are asked often and by any key, so they call no model and name no address. Only `recall doctor` is
`thorough`. It downloads nothing.
"""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from recall.app.wiring import Wiring
from recall.core.chat import GREETING
from recall.core.errors import RecallError
from recall.core.model_calls import ADMISSION
from recall.core.notes import LEARNING_KINDS, Kind
from recall.core.ports import Model
from recall.core.words import counted
from recall.database.guarded import Database
from recall.memory.repository import NAMED_KINDS
from recall.models.local import LocalModel
from recall.models.minilm import MiniLM

State = Literal["healthy", "degraded", "unhealthy"]
_KNOWLEDGE = [kind for kind in NAMED_KINDS if kind not in LEARNING_KINDS]
_MOST_SAMPLED = 200


@dataclass(frozen=True)
class Check:
    status: State
    detail: str
    count: int | None = None
    hint: str = field(default="", repr=False)


@dataclass(frozen=True)
class Health:
    status: State
    checks: dict[str, Check]


def check_health(wiring: Wiring, *, thorough: bool = False) -> Health:
    probes: Mapping[str, Callable[[Wiring, bool], Check]]
    if thorough:
        probes = {"database": _databases, "memory": _memory, "model": _model, "search": _embedder}
    else:
        notes = {"knowledge": partial(_notes, _KNOWLEDGE), "learnings": partial(_notes, LEARNING_KINDS)}
        redis = {"redis": _redis} if wiring.configuration.settings.redis_url else {}
        probes = {"database": _databases, **notes, "model": _model, "embedder": _embedder, "audit": _audit, **redis}
    checks = {name: _checked(probe, wiring, thorough) for name, probe in probes.items()}
    states = {check.status for check in checks.values()}
    return Health("unhealthy" if "unhealthy" in states else "degraded" if "degraded" in states else "healthy", checks)


def _checked(probe: Callable[[Wiring, bool], Check], wiring: Wiring, thorough: bool) -> Check:
    try:
        return probe(wiring, thorough)
    except RecallError as error:
        return Check("unhealthy", error.message, hint=error.hint)


def _databases(wiring: Wiring, thorough: bool) -> Check:
    """Of several, one that is down leaves the others in use."""
    if len(every := wiring.each()) == 1:
        return _database(every[0], thorough)
    checks = {each.name: _checked(_database, each, thorough) for each in every}
    failed = [check for check in checks.values() if check.status != "healthy"]
    if thorough and not failed:
        idle = (set(each.database.policy.unmatched(each.database.whole_schema())) for each in every)
        _require_none(sorted(set.intersection(*idle)))
    status: State = "healthy" if not failed else "degraded" if len(failed) < len(checks) else "unhealthy"
    detail = ("\n" if thorough else " ").join(f"{name}: {check.detail.rstrip('.')}." for name, check in checks.items())
    return Check(status, detail, sum(check.count or 0 for check in checks.values()), failed[0].hint if failed else "")


def _require_none(unmatched: Sequence[str]) -> None:
    if unmatched:
        raise RecallError("bad_settings", " ".join(unmatched), "Check its spelling against `recall schema`.")


def _database(wiring: Wiring, thorough: bool) -> Check:
    if (database := wiring.optional_database) is None:
        ignored = f"{wiring.foreign_url_problem.message} " if thorough and wiring.foreign_url_problem else ""
        return Check("healthy", f"None is set. {ignored}Pass --db, or try --db demo.")
    if not thorough:
        wiring.catch_up()
        return Check("healthy", database.schema().sql_dialect.title, len(database.schema().tables))
    _require_none(wiring.unmatched_patterns())
    schema = database.schema()
    found = f"{wiring.source}: {schema.sql_dialect.title}, {counted(len(schema.tables), 'table')}."
    return Check("healthy", " ".join([found, *database.whole_schema().warnings, _masks(database)]))


def _masks(database: Database) -> str:
    if not database.policy.mask:
        return "Masking is off."
    tables = database.schema().tables
    reasons = ((table, sorted(database.profiles.mask_reasons(table).items())) for table in tables[:_MOST_SAMPLED])
    masked = "".join(f"\n{table.sql_name}.{name}: {why}." for table, found in reasons for name, why in found)
    extent = f" in the first {_MOST_SAMPLED} tables" if len(tables) > _MOST_SAMPLED else ""
    return f"Masked{extent}:{masked or ' nothing.'}"


def _notes(kinds: Collection[Kind], wiring: Wiring, _: bool) -> Check:
    counts = [wiring.store.count(each.notes.source, kinds) for each in wiring.each()]
    shared = wiring.store.count("", kinds) * (len(counts) - 1) if counts[1:] else 0
    return Check("healthy", "Notes in use", sum(counts) - shared)


def _memory(wiring: Wiring, _: bool) -> Check:
    with wiring.store.transaction():
        place = getattr(wiring.store.engine, "address", wiring.configuration.home)
        return Check("healthy", f"{place}: {counted(wiring.store.count(), 'active note')}.")


def _audit(wiring: Wiring, _: bool) -> Check:
    try:
        wiring.store.record_waiting()
    except RecallError:
        waiting = len(wiring.store.backing.unrecorded)
        detail = "The memory cannot be written, as on a full disk. New entries are held, and lost if the server stops."
        return Check("degraded", detail, waiting)
    return Check("healthy", "Every entry has been written.")


def _model(wiring: Wiring, thorough: bool) -> Check:
    model = wiring.model
    if thorough and isinstance(model, LocalModel):
        if (path := model.weights.on_disk()) is None:
            model.weights.check_name()
        state = f"at {path}" if path else "downloaded at the first question"
        return Check("healthy", f"{model.name}, {state}. A small model is often wrong; a hosted one does better.")
    if (admission := ADMISSION.get()) and model:
        is_full = not admission.may_ask and admission.calls.waiting
        if trouble := admission.calls.trouble or "The server is full of questions that wait for it." * bool(is_full):
            return Check("degraded", f"{model.name}: {trouble} Taught questions and metrics are still answered.")
    if model and model.is_at_hand:
        return Check("healthy", asyncio.run(_greet(model)) if thorough else model.name)
    is_meant = wiring.configuration.settings.model == "none"
    return Check("healthy" if is_meant else "degraded", "None is ready, so only taught questions are answered.")


async def _greet(model: Model) -> str:
    try:
        await model.reply(GREETING)
    finally:
        await model.aclose()
    return f"{model.name} answers."


def _embedder(wiring: Wiring, thorough: bool) -> Check:
    if (embedder := wiring.embedder) is None:
        return Check("healthy", "By keywords alone.")
    if thorough and isinstance(embedder, MiniLM) and not embedder.is_downloaded:
        later = f"once {embedder.name} has been downloaded at the first question"
        return Check("healthy", f"By keywords, and by meaning {later}.")
    if embedder.embed(["health"]) is None:
        hint = "Check its server, its key and the model's name."
        return Check("degraded", f"{embedder.name} did not answer, so search uses keywords.", hint=hint)
    return Check("healthy", f"By keywords and by meaning ({embedder.name}).")


def _redis(wiring: Wiring, _: bool) -> Check:
    if wiring.replicas and wiring.replicas.is_shared():
        return Check("healthy", "Rate limits and result ids are shared.")
    return Check("degraded", "It cannot be reached, so each replica keeps its own rate limits and result ids.")
