"""Checks each thing that Recall depends on, without downloading anything."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from recall.app.wiring import Wiring
from recall.core.chat import Message, Prompt
from recall.core.errors import RecallError
from recall.core.ports import Model
from recall.core.words import counted
from recall.models.local import LocalModel
from recall.models.minilm import MiniLM

_MOST_SAMPLED = 50


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    hint: str = ""


def run_checks(wiring: Wiring) -> list[Check]:
    checks: dict[str, Callable[[Wiring], str]] = {
        "database": _database,
        "memory": _memory,
        "model": _model,
        "search": _search,
    }
    return [_run(name, check, wiring) for name, check in checks.items()]


def _run(name: str, check: Callable[[Wiring], str], wiring: Wiring) -> Check:
    try:
        return Check(name, True, check(wiring))
    except RecallError as error:
        return Check(name, False, error.message, error.hint)


def _database(wiring: Wiring) -> str:
    database = wiring.optional_database
    if database is None:
        return "None is set. Pass --db, or try --db demo."
    schema = database.schema()
    found = f"{wiring.source}: {schema.sql_dialect.title}, {counted(len(schema.tables), 'table')}."
    if unmatched := database.unmatched_patterns():
        raise RecallError("bad_settings", " ".join(unmatched), "Check its spelling against `recall schema`.")
    found = " ".join([found, *database.whole_schema().warnings])
    if not database.policy.mask:
        return f"{found} Masking is off."
    masked = [
        f"{t.sql_name}.{name}" for t in schema.tables[:_MOST_SAMPLED] for name in sorted(database.masked_columns(t))
    ]
    extent = f" in the first {_MOST_SAMPLED} tables" if len(schema.tables) > _MOST_SAMPLED else ""
    return f"{found} Masked{extent}: {', '.join(masked) or 'nothing'}."


def _memory(wiring: Wiring) -> str:
    with wiring.store.transaction():
        place = getattr(wiring.store.engine, "address", wiring.configuration.home)
        return f"{place}: {counted(wiring.store.count(), 'active note')}."


def _model(wiring: Wiring) -> str:
    model = wiring.model
    if model is None:
        return "None is set."
    if isinstance(model, LocalModel):
        path = model.weights.on_disk()
        if path is None:
            model.weights.check_name()
        state = f"at {path}" if path else "downloaded at the first question"
        return f"{model.name}, {state}. A small model is often wrong; a hosted one does better."
    asyncio.run(_greet(model))
    return f"{model.name} answers."


async def _greet(model: Model) -> None:
    try:
        await model.reply(Prompt("Reply with one word.", (Message("user", "Say ok."),)))
    finally:
        await model.aclose()


def _search(wiring: Wiring) -> str:
    embedder = wiring.embedder
    if embedder is None:
        return "By keywords alone."
    if isinstance(embedder, MiniLM) and not embedder.is_downloaded:
        return f"By keywords, and by meaning once {embedder.name} has been downloaded at the first question."
    if embedder.embed(["check"]) is None:
        hint = "Check its server, its key and the model's name. Search goes by keywords meanwhile."
        raise RecallError("model_unavailable", f"{embedder.name} did not answer.", hint)
    return f"By keywords and by meaning ({embedder.name})."
