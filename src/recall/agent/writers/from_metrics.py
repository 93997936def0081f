"""Answers a question about metrics by compiling their definitions, so that no model is needed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from recall.agent.deps import Deps
from recall.agent.retrieval.search import WRITTEN_KINDS
from recall.agent.retrieval.standing import standing_notes
from recall.agent.writers.metric_question import MetricQuestion, MetricReader
from recall.agent.writers.plans import EXPLAINED_BY, Plan
from recall.agent.writers.why_question import WhyReader
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.metrics import ChangeQuery, MetricQuery
from recall.core.notes import Note
from recall.core.parts import ChartKind, Part, merged, questions_of
from recall.core.queries import Cancellation
from recall.core.words import terms
from recall.memory.checks import violations
from recall.semantic.agreement import rules_out
from recall.semantic.catalog import Catalog
from recall.semantic.requests import totals_query
from recall.semantic.staleness import standing

_CONFIDENCE = 0.95
_OF_TOTALS = frozenset({"auto", "number"})
_OF_GROUPS = frozenset({*get_args(ChartKind), "trend", "contributors"}) - {"histogram", "box", "scatter", "number"}


def metric_plan(query: MetricQuery, catalog: Catalog) -> Plan:
    """Raises what compiling raises."""
    compiled = catalog.compile(query)
    reasons = [f'It is compiled from "{note.topic}" (v{note.version}): {note.text}' for note in compiled.notes]
    return Plan(compiled.sql, "metric", _CONFIDENCE, reasons, metric_query=query, compiled=compiled)


def change_plan(change: ChangeQuery, catalog: Catalog) -> Plan:
    """Its query gives the totals that are compared. Raises what compiling raises."""
    return replace(metric_plan(totals_query(change, catalog.schema.sql_dialect), catalog), change=change)


class MetricWriter:
    """For one request, in which a question may be looked up twice."""

    def __init__(self, deps: Deps) -> None:
        self._deps = deps
        self._found: dict[tuple[str, tuple[Part, ...]], Plan | None] = {}
        self.objection = ""
        """Why a question that was about a metric had to be passed on."""

    def __call__(self, grounding: Grounding, deps: Deps, stop: Cancellation) -> Plan | None:
        return self.find(grounding.intent)

    def find(self, intent: Intent) -> Plan | None:
        if (asked := (intent.standalone, intent.parts)) not in self._found:
            self._found[asked] = self._plan(intent)
        return self._found[asked]

    def _plan(self, intent: Intent) -> Plan | None:
        catalog = self._deps.catalog()
        if not (catalog.metrics and (question := self._read(intent, catalog))):
            return None
        try:
            plan = replace(metric_plan(question.query, catalog), change=question.change)
        except RecallError as error:
            self.objection = f"{error.message} {error.hint}"
            return None
        self.objection = self._objection(question, plan, intent, catalog)
        return None if self.objection else plan

    def _read(self, intent: Intent, catalog: Catalog) -> MetricQuestion | None:
        wanted = merged(intent.parts, "")
        shaping = {*wanted.charts, *wanted.diagrams, *wanted.analyses}
        wordings: Sequence[str] = [intent.standalone] if intent.follows else [intent.question, intent.standalone]
        wordings = [*wordings, *[questions_of(intent.parts)] * (len(intent.parts) == 1 and not intent.follows)]
        readers = (
            kind(t, catalog, self._deps.database) for t in dict.fromkeys(wordings) for kind in (MetricReader, WhyReader)
        )
        if (question := next(filter(None, (reader.read() for reader in readers)), None)) and question.change:
            return question if shaping <= EXPLAINED_BY else None
        # A histogram or an outlier is made of single rows, and a chart of groups.
        return question if question and shaping <= (_OF_GROUPS if question.query.group_by else _OF_TOTALS) else None

    def _rules_on(self, metric: Note) -> list[Note]:
        """Those whose topic has the metric's name in it."""

        def find() -> list[Note]:
            return [rule for rule in self._deps.notes.select(["rule"]) if terms(metric.topic) <= terms(rule.topic)]

        return self._deps.store.derived(("rules on", self._deps.source, metric.key), ["rule"], find)

    def _objection(self, question: MetricQuestion, plan: Plan, intent: Intent, catalog: Catalog) -> str:
        notes, used = self._deps.notes, plan.compiled.notes if plan.compiled else ()
        if disputed := next((note for note in used if note.disputed_by), None):
            return f'"{disputed.topic}" is disputed. `recall memory review` shows by what.'
        if broken := violations(notes.rules(), plan.sql, catalog.schema.sql_dialect):
            return f"{broken[0]} Correct the metric, or the rule."
        named = standing_notes(WRITTEN_KINDS, self._deps).named_in(intent.standalone)
        for rule in (*named, *(rule for note in used for rule in self._rules_on(note))):
            if rule.kind == "rule" and not rule.check:
                return f'The rule "{rule.topic}" bears on it, and only a model can read a rule.'
        for value, note in ((value, note) for value in question.values for note in question.metrics):
            if rules_out(note, value.dimension, value.spellings[0], catalog):
                return f'The definition of "{note.topic}" leaves out the rows with {value.spellings[0]}.'
        # A person has marked this very number wrong, whichever query gave it.
        for rejected in notes.rejections(intent.standalone):
            found = standing(rejected.text, rejected.sql or "", (), catalog)
            is_current = all(note.created_at < rejected.created_at for note in used) and not rejected.held_by
            if rejected.sql == plan.sql or (is_current and found.basis and not found.faults):
                return f"{rejected.status_reason} Correct the metric, or teach the question."
        return ""
