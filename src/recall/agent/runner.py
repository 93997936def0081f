"""Steps 5 and 6 for a whole request: one query, or a small graph of them, each with its own repairs."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from recall.agent.deps import Deps
from recall.agent.placing import Inputs, names_read, placed
from recall.agent.retrieval.grounding import ground
from recall.agent.routing import databases_for, which_database
from recall.agent.tools.toolbox import explain
from recall.agent.trace import Trace
from recall.agent.writers.attempts import MAX_REPAIRS, FailedAttempt, is_repairable
from recall.agent.writers.doubts import compared_with_metrics
from recall.agent.writers.order import Writers, choose_writers
from recall.agent.writers.plans import NoPlan, Plan, Rival, Task, Tasks, Written
from recall.core.errors import RecallError
from recall.core.events import ExecutionComplete, PlanReady, ReflectionRetry, ToolCalled
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.metrics import Meaning
from recall.core.parts import JOINED, MAX_QUERIES
from recall.core.queries import Priority, Result
from recall.core.threads import cancellable
from recall.database.execution import Execution, run_checked
from recall.database.metrics import run_compiled
from recall.insight.agreement import agree


@dataclass(frozen=True)
class Done:
    task: Task
    deps: Deps
    """Those of the database that it ran on."""
    grounding: Grounding
    plan: Plan
    result: Result
    failures: Sequence[FailedAttempt]
    rivals: Sequence[tuple[Rival, bool]] = ()
    """Those that ran, each with whether it gave the same answer."""
    basis: tuple[Meaning, ...] = ()
    """The metrics that it computes."""


@dataclass(frozen=True)
class Missed:
    task: Task
    cause: NoPlan | RecallError

    @property
    def reason(self) -> str:
        return self.cause.text.partition("\n")[0] if isinstance(self.cause, NoPlan) else self.cause.message


Outcome = Done | Missed


@dataclass(frozen=True)
class Runner:
    writers: Writers
    trace: Trace

    async def run(self, grounding: Grounding) -> list[Outcome]:
        """Independent tasks run at the same time. One that reads another's rows waits for it."""
        if not isinstance(first := await self._write_and_run(Task(), grounding, {}), Tasks):
            return [first]
        tasks = first.tasks
        started: dict[str, asyncio.Task[Outcome]] = {}
        async with asyncio.TaskGroup() as group:
            running = []
            for task in tasks[:MAX_QUERIES]:
                running.append(group.create_task(self._run_task(task, grounding, dict(started))))
                started |= dict.fromkeys(task.table_names, running[-1])
        too_many = RecallError("bad_question", f"A request runs at most {MAX_QUERIES} queries.", "Ask it by itself.")
        return [*(each.result() for each in running), *(Missed(task, too_many) for task in tasks[MAX_QUERIES:])]

    async def _run_task(self, task: Task, grounding: Grounding, earlier: Mapping[str, Awaitable[Outcome]]) -> Outcome:
        runner, inputs = self, {}
        try:
            read = names_read(task.plan, earlier, self.writers.deps) if task.plan else []
            # The repair of a join may need any of them.
            for name in earlier if task.plan and task.plan.database == JOINED else read:
                if isinstance(needed := await earlier[name], Done):
                    inputs[name] = needed.deps, needed.result
                elif name in read:
                    return Missed(task, NoPlan("unanswerable", f'It needs "{needed.task.title}".'))
            if task.part and not task.plan:
                alone, writers = grounding.intent.only(task.part), self.writers
                if writers.deps.others:
                    if (names := await cancellable(partial(databases_for, alone, writers.deps)))[1:]:
                        return Missed(task, which_database(names))
                    writers = choose_writers(writers.deps.at(names[0]), writers.meter, self.trace, fresh=writers.fresh)
                runner = replace(self, writers=writers)
                grounding = await asyncio.to_thread(ground, alone, writers.deps, writers.budget)
        except RecallError as error:
            return Missed(task, error)
        outcome = await runner._write_and_run(task, replace(grounding, task=task.title), inputs)
        assert not isinstance(outcome, Tasks)
        return outcome

    async def _write_and_run(self, task: Task, grounding: Grounding, inputs: Inputs) -> Outcome | Tasks:
        failures: list[FailedAttempt] = []
        done: Done | None = None  # One that misleads stands, with its warning, if its repair comes to nothing.
        model = self.writers.model
        while True:
            sql, page = "", None
            if failures and grounding.is_brief:
                whole = await asyncio.to_thread(ground, grounding.intent, self.writers.deps, self.writers.budget)
                grounding = replace(whole, task=grounding.task)
            try:
                plan = task.plan if task.plan and not failures else await self._write(grounding, failures)
                if not isinstance(plan, Plan):
                    return plan if isinstance(plan, Tasks) else self._announced(done or Missed(task, plan))
                sql = plan.sql
                plan, deps, page = await placed(plan, grounding, inputs, self.writers)
                sql = plan.sql
                execution = await self._execute(plan, task, deps, page, len(failures))
                if plan.change and not plan.explanation:
                    plan = replace(plan, explanation=await explain(plan.change, deps, self.trace))
            except RecallError as error:
                if not (model and is_repairable(error)):
                    return self._announced(done or Missed(task, error))
                failures.append(FailedAttempt(sql, error, page=page if self.writers.deps.others else None))
                if not model.may_repair(failures):
                    return self._announced(done or Missed(task, model.give_up(grounding, failures)))
            else:
                seen = replace(page, intent=plan.intent or grounding.intent, task=grounding.task)
                basis, doubts = await asyncio.to_thread(compared_with_metrics, plan, seen, deps)
                result = replace(execution.result, title=task.title, warnings=[*execution.result.warnings, *doubts])
                done = Done(task, deps, seen, plan, result, list(failures), basis=basis)
                if not (attempt := self._worth_repairing(plan, execution, failures)):
                    return self._announced(await self._with_rivals(done))
                failures.append(attempt)
            self.trace.emit(ReflectionRetry(failures[-1].error.code, failures[-1].error.message, len(failures)))

    async def _write(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> Written:
        return await self.trace.step("generate_sql", self.writers.write(grounding, failures))

    async def _execute(self, plan: Plan, task: Task, deps: Deps, page: Grounding, repairs: int) -> Execution:
        self.trace.emit(PlanReady(plan.origin, plan.sql, task.title))
        if plan.compiled:
            run = partial(run_compiled, plan.compiled, deps.database, page.rules)
            return await self.trace.step("execute_query", cancellable(run))
        # A model's last try runs with a warning: the question may be about the very rows that a rule excludes.
        must_comply = plan.origin == "model" and repairs < MAX_REPAIRS
        priority = Priority.KNOWN if plan.origin == "verified" else Priority.ANY
        run = partial(run_checked, plan.sql, deps.database, page.rules, must_comply=must_comply, priority=priority)
        return await self.trace.step("execute_query", cancellable(run))

    async def _with_rivals(self, done: Done) -> Done:
        compared = []
        for rival in done.plan.rivals:
            self.trace.emit(ToolCalled("run_query", rival.sql))
            with suppress(RecallError):  # One that does not run says nothing either way.
                theirs = await cancellable(partial(done.deps.at(rival.database).database.run, rival.sql))
                compared.append((rival, agree(done.result, theirs)))
        return replace(done, rivals=compared)

    def _announced(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, Done):
            ran = outcome.result
            self.trace.emit(ExecutionComplete(ran.columns, ran.rows, ran.truncated, ran.cost, ran.sql, ran.title))
        return outcome

    def _worth_repairing(self, plan: Plan, ran: Execution, failures: Sequence[FailedAttempt]) -> FailedAttempt | None:
        """A model hears of each kind of fault once."""
        if not (model := self.writers.model) or plan.origin != "model":
            return None
        told = {failure.error.code for failure in failures}
        lints = [found for found in ran.lints if found.code not in told and model.can_repair(found)]
        attempt = FailedAttempt.misleading(plan.sql, lints) if lints else None
        return attempt if attempt and model.may_repair([*failures, attempt]) else None


def intent_as_read(outcomes: Sequence[Outcome]) -> Intent | None:
    """What the model took the message to mean, if it said."""
    said = (each.plan if isinstance(each, Done) else each.cause for each in outcomes)
    return next((each.intent for each in said if isinstance(each, Plan | NoPlan) and each.intent), None)
