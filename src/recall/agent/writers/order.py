"""Who writes the SQL. This is the only place that decides it: each writer in turn gives queries or passes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from recall.agent.deps import Deps
from recall.agent.intent.model import ModelReader
from recall.agent.intent.rules import RulesReader
from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.web import WebSearch
from recall.agent.trace import Trace
from recall.agent.usage import UsageMeter
from recall.agent.writers.attempts import FailedAttempt
from recall.agent.writers.capable_model.writer import CapableModelWriter
from recall.agent.writers.from_metrics import MetricWriter, metric_plan
from recall.agent.writers.from_schema import from_schema
from recall.agent.writers.metric_question import has_moving_period
from recall.agent.writers.model import ModelWriter
from recall.agent.writers.plans import NoPlan, Plan, Task, Tasks, Written
from recall.agent.writers.small_model.writer import SmallModelWriter
from recall.agent.writers.stored import VerifiedWriter, cached
from recall.agent.writers.suggestions import suggested
from recall.core.answers import Origin
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.metrics import METRIC_TIME
from recall.core.parts import Part
from recall.core.ports import IntentReader, Model
from recall.core.queries import Cancellation
from recall.core.threads import cancellable
from recall.core.turns import Turn

CodeWriter = Callable[[Grounding, Deps, Cancellation], Written | None]
_NEEDS_MODEL = (
    "No single taught query fits this question, and no model is set. Teach it with `recall teach`, use --model local, "
    "or set GEMINI_API_KEY, ANTHROPIC_API_KEY, OPENAI_API_KEY or OLLAMA_BASE_URL."
)
_SUGGESTIONS = 3
_LASTING_ORIGINS: tuple[Origin, ...] = ("verified", "schema", "edited")


@dataclass(frozen=True)
class Writers:
    """For one request."""

    deps: Deps
    by_code: Sequence[CodeWriter]
    model: ModelWriter | None
    verified: VerifiedWriter
    metrics: MetricWriter
    meter: UsageMeter
    web: WebSearch
    fresh: bool

    @property
    def budget(self) -> Budget:
        return self.model.budget if self.model else Budget()

    def known(self, intent: Intent, stop: Cancellation) -> Plan | None:
        """From a taught query or a metric."""
        return self.verified.find(intent, stop) or self.metrics.find(intent) if intent.route == "data" else None

    async def write(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> Written:
        """Only a model can repair a query."""
        if not failures and (written := await cancellable(partial(_first, self.by_code, grounding, self.deps))):
            return written
        assert self.model is not None
        return await self.model.write(grounding, failures)


def choose_reader(model: Model | None) -> IntentReader:
    return RulesReader() if model is None or model.small else ModelReader()


def choose_writers(deps: Deps, meter: UsageMeter, trace: Trace, *, fresh: bool = False) -> Writers:
    verified, metrics, web = VerifiedWriter(deps), MetricWriter(deps), WebSearch(deps.researcher)
    is_small = deps.model is None or deps.model.small
    stored: list[CodeWriter] = [
        partial(_compiled_afresh, verified, metrics),
        verified,
        metrics,
        *[partial(cached, small_will_do=is_small)] * (deps.cache and not fresh),
    ]
    model: ModelWriter | None = None
    rest: list[CodeWriter]
    if deps.model and not is_small:
        rest, model = [partial(_split_if_stored, stored)], CapableModelWriter(deps.model, deps, meter, web, trace)
    elif deps.model:
        rest, model = [_split, suggested, from_schema], SmallModelWriter(deps.model, deps, meter, web, trace)
    else:
        rest = [_split, suggested, from_schema, partial(_needs_model, metrics)]
    return Writers(deps, [_repeated, *stored, *rest], model, verified, metrics, meter, web, fresh)


def _first(writers: Sequence[CodeWriter], grounding: Grounding, deps: Deps, stop: Cancellation) -> Written | None:
    return next(filter(None, (write(grounding, deps, stop) for write in writers)), None)


def _repeated(grounding: Grounding, deps: Deps, stop: Cancellation) -> Plan | Tasks | None:
    """The queries of the answer before, if that is wanted again and has not been retired."""
    intent = grounding.intent
    if not (intent.is_repeat and (last := intent.follows) and last.sql):
        return None
    if last.metric_query and len(last.parts) == 1:
        return replace(metric_plan(last.metric_query, deps.catalog()), confidence=last.confidence)
    return same_queries(last, intent.parts, "It is the query of the answer before, run afresh.")


def same_queries(last: Turn, parts: Sequence[Part], reason: str) -> Plan | Tasks:
    origin: Origin = next((each for each in _LASTING_ORIGINS if each == last.origin), "cache")
    plan, pairs = Plan(last.sql, origin, last.confidence, [reason]), zip(parts, last.parts, strict=True)
    tasks = [Task(part.title, replace(plan, sql=before.sql, database=before.database), part) for part, before in pairs]
    return Tasks(tasks) if len(tasks) > 1 else plan


def _compiled_afresh(
    verified: VerifiedWriter, metrics: MetricWriter, grounding: Grounding, deps: Deps, stop: Cancellation
) -> Plan | None:
    """Marking an answer as right teaches its SQL: for a "why" only the totals, and for "last month" fixed dates."""
    taught, is_moving = verified.find(grounding.intent, stop), has_moving_period(grounding.intent.standalone)
    plan = metrics.find(grounding.intent) if taught and (is_moving or METRIC_TIME in taught.sql) else None
    return plan if plan and (is_moving or plan.change) else None


def _split(grounding: Grounding, deps: Deps, stop: Cancellation) -> Tasks | None:
    parts = grounding.intent.parts
    return Tasks([Task(part.title, None, part) for part in parts]) if len(parts) > 1 else None


def _split_if_stored(
    stored: Sequence[CodeWriter], grounding: Grounding, deps: Deps, stop: Cancellation
) -> Tasks | None:
    """A capable model plans better than code can split, unless every part is known already."""
    alone = (replace(grounding, intent=grounding.intent.only(part)) for part in grounding.intent.parts)
    tasks = _split(grounding, deps, stop)
    return tasks if tasks and all(_first(stored, each, deps, stop) for each in alone) else None


def _needs_model(metrics: MetricWriter, grounding: Grounding, deps: Deps, stop: Cancellation) -> NoPlan:
    closest = tuple(hit.note.text for hit in deps.notes.search(grounding.question, ["query"], _SUGGESTIONS))
    listed = "".join(f"\n- {text}" for text in closest)
    text = _NEEDS_MODEL + (listed and f" The closest taught questions:{listed}")
    if held := deps.notes.held_query(grounding.question):
        text = f"This question's query is waiting in `recall memory review`, and no model is set. {held.status_reason}"
    elif metrics.objection:
        text = f"The metric cannot answer this by itself, and no model is set. {metrics.objection}"
    elif not closest and (remark := deps.notes.kept_elsewhere()):
        text += f" {remark}"
    return NoPlan("needs_model", text, None, closest)
