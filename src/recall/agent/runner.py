"""Steps 5 and 6 for a whole request: one query, or a small graph of them, each with its own repairs."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from recall.agent.deps import Deps
from recall.agent.retrieval.web import Outside
from recall.agent.trace import Trace
from recall.agent.writers.attempts import MAX_REPAIRS, FailedAttempt, absent_subjects, is_repairable
from recall.agent.writers.model import generate_sql
from recall.agent.writers.plans import NoPlan, Plan, Task, Tasks
from recall.core.answers import Origin
from recall.core.errors import RecallError
from recall.core.events import ExecutionComplete, PlanReady, ReflectionRetry
from recall.core.grounding import Grounding
from recall.core.queries import Result
from recall.core.requests import MAX_QUERIES, Part
from recall.database.execution import Execution, execute_query
from recall.sql.composing import reads_names, with_queries


@dataclass(frozen=True)
class Done:
    task: Task
    grounding: Grounding
    plan: Plan
    result: Result
    failures: Sequence[FailedAttempt]


@dataclass(frozen=True)
class Missed:
    task: Task
    cause: NoPlan | RecallError

    @property
    def reason(self) -> str:
        return self.cause.text.partition("\n")[0] if isinstance(self.cause, NoPlan) else self.cause.message


Outcome = Done | Missed


@dataclass(frozen=True)
class TaskRunner:
    deps: Deps
    outside: Outside
    trace: Trace
    reuse: Sequence[Origin]
    """What may answer in place of the model."""
    ground: Callable[[Part], Awaitable[Grounding]]
    """Steps 2 to 4, for one of a request's questions."""
    taught: Plan | None = None
    """The verified query for the whole request, if one has been found already."""

    async def run(self, grounding: Grounding, tasks: Sequence[Task] = ()) -> list[Outcome]:
        """Independent tasks run at the same time. One that reads another's rows waits for it."""
        if not tasks:
            first = await self._write_and_run(Task(), grounding, {})
            if not isinstance(first, Tasks):
                return [first]
            tasks = first.tasks
        started: dict[str, asyncio.Task[Outcome]] = {}
        async with asyncio.TaskGroup() as group:
            running = []
            for task in tasks[:MAX_QUERIES]:
                running.append(group.create_task(self._run_task(task, grounding, dict(started))))
                started[re.sub(r"\W+", "_", task.title.lower()).strip("_")] = running[-1]
        too_many = RecallError("bad_question", f"A request runs at most {MAX_QUERIES} queries.", "Ask it by itself.")
        return [*(each.result() for each in running), *(Missed(task, too_many) for task in tasks[MAX_QUERIES:])]

    async def _run_task(self, task: Task, grounding: Grounding, earlier: Mapping[str, Awaitable[Outcome]]) -> Outcome:
        inputs = {}
        for name in reads_names(task.plan.sql, earlier, grounding.schema) if task.plan else ():
            if isinstance(needed := await earlier[name], Missed):
                return Missed(task, NoPlan("unanswerable", f'It needs "{needed.task.title}".'))
            inputs[name] = needed.result.sql
        try:
            grounding = await self.ground(task.part) if task.part and not task.plan else grounding
        except RecallError as error:
            return Missed(task, error)
        outcome = await self._write_and_run(task, replace(grounding, task=task.title), inputs)
        assert not isinstance(outcome, Tasks)
        return outcome

    async def _write_and_run(self, task: Task, grounding: Grounding, inputs: Mapping[str, str]) -> Outcome | Tasks:
        failures: list[FailedAttempt] = []
        flagged: Done | None = None
        while True:
            sql = ""
            try:
                plan = task.plan if task.plan and not failures else await self._write(grounding, failures)
                if not isinstance(plan, Plan):
                    return (
                        plan if isinstance(plan, Tasks) else self._announced(flagged) if flagged else Missed(task, plan)
                    )
                read = reads_names(sql := plan.sql, inputs, grounding.schema) if inputs else []
                sql = with_queries(plan.sql, {name: inputs[name] for name in read}, grounding.schema.sql_dialect)
                execution = await self._execute(plan := replace(plan, sql=sql), task, grounding, len(failures))
            except RecallError as error:
                if not is_repairable(error) or self.deps.model is None:
                    return self._announced(flagged) if flagged else Missed(task, error)
                failures.append(FailedAttempt(sql, error))
                if not self._may_repair(failures):
                    return self._announced(flagged) if flagged else Missed(task, self._give_up(grounding, failures))
            else:
                if plan.examples is not None:
                    grounding = replace(grounding, examples=list(plan.examples))
                done = Done(task, grounding, plan, replace(execution.result, title=task.title), list(failures))
                if not (attempt := self._worth_repairing(plan, execution, failures)):
                    return self._announced(done)
                flagged = done
                failures.append(attempt)
            self.trace.emit(ReflectionRetry(failures[-1].error.code, failures[-1].error.message, len(failures)))

    async def _write(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> Plan | Tasks | NoPlan:
        writing = generate_sql(grounding, failures, self.deps, self.outside, self.reuse, self.taught)
        return await self.trace.step("generate_sql", writing)

    async def _execute(self, plan: Plan, task: Task, grounding: Grounding, repairs: int) -> Execution:
        self.trace.emit(PlanReady(plan.origin, plan.sql, task.title))
        # A model's last try runs with a warning: the question may be about the very rows that a rule excludes.
        must_comply = plan.origin == "model" and repairs < MAX_REPAIRS
        running = execute_query(plan.sql, self.deps.database, grounding.rules, must_comply=must_comply)
        return await self.trace.step("execute_query", running)

    def _announced(self, done: Done) -> Done:
        result = done.result
        self.trace.emit(
            ExecutionComplete(result.columns, result.rows, result.truncated, result.cost, result.sql, result.title)
        )
        return done

    def _worth_repairing(
        self, plan: Plan, execution: Execution, failures: Sequence[FailedAttempt]
    ) -> FailedAttempt | None:
        """A model hears of each kind of fault once. If it repeats one, the query stands, with its warning."""
        told = {failure.error.code for failure in failures}
        lints = [found for found in execution.lints if found.code not in told]
        if self.deps.has_small_model:  # Told that a value is absent, it would put in any other.
            lints = [found for found in lints if found.fix or found.code != "unknown_value"]
        attempt = FailedAttempt.misleading(plan.sql, lints) if lints and plan.origin == "model" else None
        return attempt if attempt and self._may_repair([*failures, attempt]) else None

    def _may_repair(self, failures: Sequence[FailedAttempt]) -> bool:
        """A small model is asked again only once, since a third try is seldom better. A rule is worth insisting on."""
        asked_again = sum(not each.fixed_sql and each.error.code != "rule_violated" for each in failures)
        return len(failures) <= MAX_REPAIRS and not (self.deps.has_small_model and asked_again > 1)

    def _give_up(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> NoPlan | RecallError:
        model = self.deps.model.name if self.deps.model else None
        if len(subjects := absent_subjects(failures, grounding.question, grounding.schema)) * 2 > len(failures):
            return NoPlan("unanswerable", f"The database has no table or column like {subjects[0]!r}.", model)
        last = failures[-1].error
        hint = "Reword the question with the names that `recall schema` shows, or choose a stronger --model."
        message = f"{model} wrote no query that works in {len(failures)} tries. {last.message}"
        return RecallError(
            last.code, message, last.hint if last.code in ("refused", "too_expensive", "timeout") else hint
        )
