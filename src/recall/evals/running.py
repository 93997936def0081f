"""Asks each golden question, and grades what comes back."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from recall.app.choosing import with_tables_of
from recall.app.workspace import Workspace
from recall.core.answers import Answer, Usage, joined_results
from recall.core.chat import Prompt
from recall.core.errors import RecallError
from recall.core.ports import Model
from recall.core.queries import Cancellation, Result
from recall.evals.comparing import missing_strings, row_difference
from recall.evals.golden import Case
from recall.prompts.grading import grading_prompt, insisting, read_grade
from recall.prompts.replies import whole_text
from recall.sql.ordering import with_sort_keys
from recall.telemetry.runs import Run

Method = Literal["strings", "rows", "model"]
MAX_COMPARED_ROWS = 100_000
# These say nothing of an answer, and would pass for a regression.
_OUTAGES = (
    *("connection_failed", "not_isolated", "store_failed", "download_declined", "download_failed"),
    *("model_auth", "model_not_found", "model_rate_limited", "model_unavailable"),
)


@dataclass(frozen=True, kw_only=True)
class Graded:
    question: str
    category: str
    passed: bool
    reason: str
    graded_by: list[str]
    status: str
    """The answer's, or an error's code."""
    origin: str | None
    confidence: float | None
    sql: str | None
    text: str
    tokens: int
    seconds: float


class Examiner:
    """The workspace is given the question alone. What is known of its answer stays here."""

    def __init__(self, workspace: Workspace, methods: Collection[Method], grader: Model | None) -> None:
        self._workspace = workspace
        self._methods = methods
        self._grader = grader
        self._usage = Usage()
        workspace.wiring.observers[:] = [self._note_usage]

    def run(self, cases: Sequence[Case]) -> Iterator[Graded]:
        """Raises `bad_file`, before any question is asked, for a golden query that does not run."""
        self._workspace.wiring.deps()
        for case in cases:
            if any(not result.rows for result in self._golden_results(case)):
                warning = f"The golden query at line {case.line} gives no rows, so any query that finds none passes."
                self._workspace.wiring.operator.warn(warning)
        store = self._workspace.wiring.store
        known = {note.id for note in store.notes(None, statuses=None)}
        usages = {each.source: store.usage(each.source) for each in self._workspace.wiring.each()}
        for case in cases:
            yield self._examine(case)
            # So that a question fares the same whichever were asked before it.
            store.delete([note.id for note in store.notes(None, kinds=["learning"]) if note.id not in known])
            for source, usage in usages.items():
                store.count_usage(source, {name: usage.get(name, 0) - n for name, n in store.usage(source).items()})

    def _examine(self, case: Case) -> Graded:
        started, answer, self._usage = time.perf_counter(), None, Usage()
        methods = self._methods_for(case)
        try:
            answer = self._workspace.ask(case.question)
            seconds, status = time.perf_counter() - started, str(answer.status)
            reason = self._fault(case, answer, methods)
        except RecallError as error:
            if error.code in _OUTAGES:
                raise
            seconds, status, reason = time.perf_counter() - started, error.code, error.message
        return Graded(
            question=case.question,
            category=case.category,
            passed=not reason,
            reason=reason,
            graded_by=list(methods),
            status=status,
            origin=answer.origin if answer else None,
            confidence=answer.confidence if answer and answer.sql else None,
            sql=answer.sql if answer else None,
            text=answer.text if answer else "",
            tokens=self._usage.prompt_tokens + self._usage.completion_tokens,
            seconds=round(seconds, 3),
        )

    def _methods_for(self, case: Case) -> list[Method]:
        """Those asked for that the case allows, or else the one that it does."""
        allowed = {"strings": bool(case.expect), "rows": bool(case.sql), "model": not case.is_unanswerable}
        fallback: list[Method] = ["strings"] if case.expect else ["rows"] if case.sql else []
        return [method for method in self._methods if allowed[method]] or fallback

    def _fault(self, case: Case, answer: Answer, methods: Sequence[Method]) -> str:
        if case.is_unanswerable:
            return "" if answer.status in ("unanswerable", "clarify") else f"It should have declined ({answer.status})."
        if answer.status not in ("answered", "partial"):
            return f"It was not answered ({answer.status})."
        if "strings" in methods and (missing := missing_strings(case.expect, answer)):
            return f"It does not mention: {', '.join(missing)}."
        if "rows" in methods and (difference := self._row_difference(case, answer)):
            return difference
        if "model" in methods and self._grader:
            passed, why = self._grade(self._grader, grading_prompt(answer, case.expect, self._golden_results(case)))
            return "" if passed else f"The grader failed it. {why}".strip()
        return ""

    def _grade(self, grader: Model, prompt: Prompt) -> tuple[bool, str]:
        for attempt in (prompt, insisting(prompt)):
            reply = self._workspace.consult(grader, attempt)
            if grade := read_grade(whole_text(reply) if reply.finish == "stop" and reply.text.strip() else ""):
                return grade
        hint = "Name a stronger one with --grader, or use -r."
        raise RecallError("model_unavailable", f"{grader.name} was asked twice, and gave no grade.", hint)

    def _row_difference(self, case: Case, answer: Answer) -> str:
        differences = []
        given = joined_results(answer.results) or [
            self._whole(result.sql, result.database) if result.truncated else result for result in answer.results
        ]
        for golden in self._golden_results(case):
            ranks, is_rounded = self._ranks(golden) if case.is_ordered else [], "round(" in golden.sql.lower()
            differences += [row_difference(golden.rows, each.rows, ranks, is_rounded=is_rounded) for each in given]
        return "" if "" in differences else next(iter(differences), "It ran no query.")

    def _ranks(self, golden: Result) -> list[int]:
        """Rows that tie share one. Where the ties cannot be found out, the golden order stands row for row."""
        sql, places = with_sort_keys(
            golden.sql, self._workspace.wiring.at(golden.database).database.schema().sql_dialect
        )
        with suppress(RecallError):
            if len(rows := golden.rows if sql == golden.sql else self._whole(sql, golden.database).rows) == len(
                golden.rows
            ):
                runs = groupby(rows, lambda row: [row[place] for place in places])
                return [rank for rank, (_, tied) in enumerate(runs) for _ in tied]
        return list(range(len(golden.rows)))

    def _golden_results(self, case: Case) -> list[Result]:
        if not {"rows", "model"}.intersection(self._methods_for(case)):
            return []
        try:
            return [self._whole(sql) for sql in case.sql]
        except RecallError as error:
            if error.code in _OUTAGES:
                raise
            message = f'The golden query at line {case.line}, for "{case.question}", fails. {error.message}'
            raise RecallError("bad_file", message, error.hint) from error

    def _whole(self, sql: str, database: str = "") -> Result:
        result = with_tables_of(sql, self._workspace.wiring.at(database)).database.run(
            sql, Cancellation(), rows=MAX_COMPARED_ROWS
        )
        if result.truncated:
            hint = "Aggregate them, or grade that question by its expected strings."
            raise RecallError("too_expensive", f"It gives more than {MAX_COMPARED_ROWS:,} rows to compare.", hint)
        return result

    def _note_usage(self, run: Run) -> None:
        self._usage = run.usage
