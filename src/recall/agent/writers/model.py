"""What the writers that ask a model have in common: repairs, giving up, and wording a follow-up in full."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

from recall.agent.deps import Deps
from recall.agent.intent.follow_ups import standalone_question
from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.examples import with_closest_examples
from recall.agent.retrieval.web import WebSearch
from recall.agent.trace import Trace
from recall.agent.usage import UsageMeter
from recall.agent.writers.attempts import MAX_REPAIRS, FailedAttempt, absent_subjects
from recall.agent.writers.plans import NoPlan, Plan, Written
from recall.core.answers import AnswerStatus
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.notes import sql_key
from recall.core.ports import Model
from recall.core.words import counted, words
from recall.prompts.replies import Block, Draft
from recall.prompts.schema import one_line
from recall.sql.lints.base import Lint
from recall.sql.literals import outline

REPAIR_COST = 0.08
_UNEXPLAINED = {
    "unanswerable": "The data cannot answer this question.",
    "clarify": "Could you say more exactly what you mean?",
}
_LONGEST_REASON = 600


@dataclass
class ModelWriter(ABC):
    """For one request."""

    model: Model
    deps: Deps
    meter: UsageMeter
    web: WebSearch
    trace: Trace

    budget: ClassVar[Budget] = Budget()
    writes_prose: ClassVar[bool]
    confidence: ClassVar[float]
    caveat: ClassVar[str]

    @abstractmethod
    async def write(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> Written: ...

    async def with_examples_and_pages(self, grounding: Grounding) -> Grounding:
        grounding = await asyncio.to_thread(with_closest_examples, grounding, self.deps, self.budget)
        return replace(grounding, pages=await self.web.pages_for(grounding))

    def declined(self, draft: Draft) -> NoPlan:
        status: AnswerStatus = "unanswerable" if draft.kind == "unanswerable" else "clarify"
        reason = one_line(draft.text, _LONGEST_REASON) if draft.kind == status else ""
        return NoPlan(status, reason or _UNEXPLAINED[status], self.model.name)

    def in_full(self, block: Block, grounding: Grounding) -> str:
        """The question with what it takes from earlier ones, or nothing."""
        return (block.question or _borrowing(block.sql, grounding)) if grounding.intent.chat.answered else ""

    def plan(self, sql: str, failures: Sequence[FailedAttempt]) -> Plan:
        repaired = f"It ran after {counted(len(failures), 'repair')}."
        reasons = [self.caveat, repaired if failures else "It passed the guard and ran at the first try."]
        return Plan(sql, "model", self.confidence - REPAIR_COST * len(failures), reasons, self.model.name)

    def may_repair(self, failures: Sequence[FailedAttempt]) -> bool:
        return len(failures) <= MAX_REPAIRS

    def can_repair(self, lint: Lint) -> bool:
        return True

    def give_up(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> NoPlan | RecallError:
        schema = (failures[-1].page or grounding).schema
        if len(subjects := absent_subjects(failures, grounding.question, schema)) * 2 > len(failures):
            return NoPlan("unanswerable", f"The database has no table or column like {subjects[0]!r}.", self.model.name)
        last = failures[-1].error
        hint = "Reword the question with the names that `recall schema` shows, or choose a stronger --model."
        message = f"{self.model.name} wrote no query that works in {len(failures)} tries. {last.message}"
        hint = last.hint if last.code in ("refused", "too_expensive", "timeout") else hint
        return RecallError(last.code, message, hint)


def _borrowing(sql: str, grounding: Grounding) -> str:
    """The question in full, if its query holds an earlier one, or picks rows by a value that it was not given."""
    if grounding.intent.follows:
        return ""
    given = " ".join([grounding.question, *(note.text for note in grounding.notes)])
    with suppress(RecallError):  # The guard will say what is wrong with it.
        filters = (each for each in outline(sql, grounding.schema).literals if each.role != "setting")
        unasked = [each for each in filters if not {*words(each.value)} <= {*words(given)}]
        has_an_id = any(each.role == "equal" and not each.is_string for each in unasked)
        values = {word for each in unasked if each.role != "limit" for word in words(each.value)}
        for past in reversed(grounding.intent.chat.answered):
            is_inside = past.sql and f"( {sql_key(past.sql)} )" in sql_key(sql)
            if has_an_id or is_inside or values & {*words(past.standalone)}:
                return standalone_question(past.standalone, grounding.question)
    return ""
