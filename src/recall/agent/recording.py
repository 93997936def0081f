"""Records each turn of a chat, however it ends. Follow-ups, verdicts and a yes to a correction all read this record."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from recall.agent.answer.artifacts import still_to_make
from recall.agent.answer.composing import Conclusion
from recall.agent.deps import Deps
from recall.agent.learning import learn
from recall.agent.runner import Done
from recall.agent.trace import Trace
from recall.core.answers import Answer
from recall.core.errors import RecallError
from recall.core.events import Event, Failure, MemoryChanged, PlanReady, ReflectionRetry, Status, ToolCalled
from recall.core.intent import MAX_QUESTION_LENGTH, printable
from recall.core.jsonable import jsonable
from recall.core.notes import Note, topic_key
from recall.core.parts import JOINED, Part, merged
from recall.core.pii.text import scrub
from recall.core.queries import AnswerWarning
from recall.core.scanning import counting_scans
from recall.core.turns import Turn
from recall.memory.repository import text_digest
from recall.sql.facts import query_facts

KEPT_ROWS = 10_000
_STOPPED = RecallError("cancelled", "It was stopped.", "Ask again.")


@dataclass(frozen=True)
class TurnRecorder:
    message: str
    session: str
    deps: Deps
    keeps_what_was_shown: bool
    _steps: list[Any] = field(default_factory=list)
    _is_open: bool = False

    async def record(self, run: Callable[[Trace], Awaitable[Conclusion]], trace: Trace) -> Answer:
        def emit(event: Event) -> None:
            has_ended = isinstance(event, Status) and event.state != "started"
            is_step = has_ended or isinstance(event, PlanReady | ReflectionRetry | ToolCalled)
            if is_step and self._is_shown:
                self._steps.append(jsonable(event))
            trace.emit(event)

        try:
            with counting_scans() as scans:
                conclusion = await run(Trace(emit, trace.spend))
            conclusion = replace(conclusion, answer=replace(conclusion.answer, bytes_scanned=scans.total))
        except (Exception, asyncio.CancelledError) as error:
            with suppress(RecallError):  # The first error is the one to tell.
                await asyncio.shield(asyncio.to_thread(self._keep_failure, error))
            raise
        try:
            answer, learned = await asyncio.to_thread(self._keep, conclusion)
        except RecallError as error:
            warnings = [*conclusion.answer.warnings, AnswerWarning("memory_not_saved", str(error))]
            return replace(conclusion.answer, warnings=warnings)
        if learned:
            trace.emit(MemoryChanged(learned))
        return answer

    def open(self) -> "TurnRecorder":
        """Starts its conversation, so that this can be renamed or deleted before it is answered. Blocking."""
        try:
            if self._is_shown:
                self.deps.store.open_session(self._turn(self.message))
        except RecallError:  # The question can still be answered.
            return self
        return replace(self, _is_open=self._is_shown)

    @property
    def _is_shown(self) -> bool:
        return bool(self.session) and self.keeps_what_was_shown

    def _add(self, turn: Turn) -> None:
        """A conversation that was deleted while it was being answered stays deleted."""
        with self.deps.store.transaction(is_incidental=True):
            if not self._is_open or self.deps.store.has_session(self.session):
                self.deps.store.add_turn(turn)

    def _keep_failure(self, cause: BaseException) -> None:
        error = cause if isinstance(cause, RecallError) else _STOPPED
        turn = self._turn(self.message, error=jsonable(Failure(error.code, error.message, error.hint)))
        self._add(replace(turn, origin="unanswered"))

    def _keep(self, conclusion: Conclusion) -> tuple[Answer, list[Note]]:
        """The run's one write."""
        answer, intent = conclusion.answer, conclusion.intent
        turn = self._turn(intent.standalone if intent.follows else intent.question)
        name = conclusion.assessed[0][0].deps.name if conclusion.assessed else intent.database
        turn = replace(turn, source=next((each.source for each in self.deps.others if each.name == name), turn.source))
        cites = tuple(note.id for note in answer.notes_used)
        if conclusion.proposal:
            turn = replace(turn, origin="proposal", proposal=conclusion.proposal, cites=cites)
        elif answer.status == "clarify" and not intent.correction:
            turn = replace(turn, origin="clarify")
        elif conclusion.assessed and not self._holds_personal_data(conclusion):
            turn = _with_queries(turn, conclusion)
            answer = replace(answer, id=turn.id)
        elif answer.origin == "schema" and not answer.results and intent.route != "chat":
            turn = replace(turn, origin="schema", standalone=self._masked(intent.restates or intent.question))
        elif intent.route == "data" and answer.origin != "schema":
            turn = replace(turn, origin="unanswered", cites=cites)
        elif answer.status == "needs_model":  # A follow-up, which the person may yet pick a note for.
            turn = replace(self._turn(intent.question), cites=cites)
        with self.deps.store.transaction(is_incidental=True):
            self._add(replace(turn, answer=jsonable(_shortened(answer)) if turn.steps else None))
            return answer, learn(conclusion, self.deps) if turn.sql else []

    def _turn(self, question: str, error: Any = None) -> Turn:
        prompt, question = (self._masked(text[:MAX_QUESTION_LENGTH]) for text in (self.message, question))
        where = Turn(question=printable(question), source=self.deps.source, session=self.session)
        return replace(where, prompt=prompt, steps=self._steps, error=error)

    def _masked(self, text: str) -> str:
        return scrub(text) if any(each.database.policy.mask for each in self.deps.every) else text

    def _holds_personal_data(self, conclusion: Conclusion) -> bool:
        texts = [conclusion.intent.question]
        for done, _ in conclusion.assessed:
            texts += [done.plan.question, done.plan.sql, *(failure.sql for failure in done.failures)]
        return any(self._masked(text) != text for text in texts)


def _with_queries(turn: Turn, conclusion: Conclusion) -> Turn:
    answer, intent, done = conclusion.answer, conclusion.intent, [each for each, _ in conclusion.assessed]
    plan, schema = done[0].plan, done[0].grounding.schema
    repeated = intent.follows.served_from if intent.follows and intent.follows.sql == plan.sql else ""
    standalone = plan.question or intent.standalone
    whole = merged(intent.parts, standalone)
    parts = (still_to_make(each.task.part or (Part(each.task.title) if done[1:] else whole), [each]) for each in done)
    return replace(
        turn,
        # A repeat takes the earlier record's place, and so must keep its id.
        id=text_digest(f"{turn.source} {turn.session} {topic_key(intent.question)} {plan.sql}")[:16],
        question=intent.question,
        standalone=standalone,
        sql=plan.sql,
        origin=answer.origin or "",
        follow_up=intent.follows is not None,
        cites=tuple(note.id for note in answer.notes_used),
        served_from=plan.match.note.id if plan.match else repeated,
        dialect=schema.dialect,
        depends_on=query_facts(plan.sql, schema).dependencies,
        basis=tuple(
            dict.fromkeys(meaning for each in done if each.deps.source == turn.source for meaning in each.basis)
        ),
        metric_query=plan.metric_query,
        parts=tuple(
            replace(part, sql=each.plan.sql, database=_place_of(each), unknown_charts=())
            for part, each in zip(parts, done, strict=True)
        ),
        confidence=answer.confidence,
    )


def _place_of(done: Done) -> str:
    return JOINED if done.plan.database == JOINED else done.deps.name if done.deps.others else ""


def _shortened(answer: Answer) -> Answer:
    results = [
        replace(result, rows=result.rows[:KEPT_ROWS], truncated=result.truncated or len(result.rows) > KEPT_ROWS)
        for result in answer.results
    ]
    cut = AnswerWarning("truncated", f"A chat keeps the first {KEPT_ROWS:,} rows. Ask again to get them all.")
    is_cut = any(len(result.rows) > KEPT_ROWS for result in answer.results)
    return replace(answer, results=results, warnings=[*answer.warnings, *[cut] * is_cut])
