"""Makes the charts, diagrams and findings that a request asks for, and notes each one that cannot be made."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from recall.agent.answer.without_query import ER_DIAGRAM, draw_schema
from recall.agent.runner import Done, Missed, Outcome
from recall.core.errors import RecallError
from recall.core.findings import Finding, Verification
from recall.core.intent import Intent
from recall.core.parts import Analysis, ChartKind, DiagramKind, Part
from recall.core.queries import Cancellation, Result
from recall.core.words import terms
from recall.database.guarded import Database
from recall.database.whole_result import figures_of
from recall.insight.analysis import Subject, analyse, unsuitable
from recall.insight.charts import Chart, make_chart, measures_left_out
from recall.insight.figures import RowFigures
from recall.insight.flows import flow_diagram
from recall.insight.shape import shape_of, with_one_period
from recall.insight.trees import tree_diagram

T = TypeVar("T")
_MOST_DIAGRAM_ROWS = 100_000
_NAMES = {
    "auto": "chart",
    "histogram": "histogram",
    "flow": "flowchart",
    "tree": "decision tree",
    "summary": "statistics",
    "trend": "trend",
    "contributors": "top contributors",
    "outliers": "outliers",
    "quality": "data quality",
}


@dataclass(frozen=True)
class ResultAnalyzer:
    """Works on one result. Each method raises `unsuitable_rows`, or whatever the database raises."""

    database: Database | None
    cancellation: Cancellation

    def findings(self, analysis: Analysis, question: str, result: Result) -> list[Finding]:
        return analyse(self.subject(result, question), analysis)

    def chart(self, kind: ChartKind, question: str, result: Result) -> Chart:
        try:
            return make_chart(self.subject(result, question), kind)
        except RecallError as error:
            if not result.truncated or error.code == "cancelled":
                raise
        chart = make_chart(Subject(result, shape_of(result), RowFigures(result), question), kind)
        chart["title"]["subtitle"] = f"The first {len(result.rows):,} rows only"
        return chart

    def diagram(self, kind: DiagramKind, question: str, result: Result, outcome: str = "") -> tuple[str, Finding]:
        if result.truncated and self.database:
            result = self.database.run(result.sql, self.cancellation, rows=_MOST_DIAGRAM_ROWS)
        return flow_diagram(result) if kind == "flow" else tree_diagram(result, question, outcome)

    def subject(self, result: Result, question: str) -> Subject:
        result = with_one_period(result)
        figures = figures_of(result, self.database, self.cancellation) if self.database else RowFigures(result)
        return Subject(result, shape_of(result), figures, question)


def unasked_findings(result: Result, question: str) -> list[Finding]:
    """What the rows in hand show at no cost. Nothing is said of rows that were cut off."""
    if result.truncated or len(result.rows) < 2:
        return []
    subject = ResultAnalyzer(None, Cancellation()).subject(result, question)
    found = [] if subject.measure is None else analyse(subject, "summary")
    has_time, has_labels = subject.shape.of("time"), subject.shape.of("category")
    if found and (has_time or has_labels):
        with suppress(RecallError):
            found += analyse(subject, "contributors" if has_labels else "trend")
    return found


@dataclass
class Artifacts:
    charts: list[Chart] = field(default_factory=list)
    diagrams: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    told: dict[str, list[Finding]] = field(default_factory=dict)
    """The findings that were asked for, by their result's title."""
    remarks: list[str] = field(default_factory=list)
    verification: Verification = field(default_factory=Verification)

    def miss(self, name: str, reason: str) -> None:
        self.verification.missing.append(name)
        self.verification.reasons.append(reason)


def make_artifacts(intent: Intent, outcomes: Sequence[Outcome], database: Database, stop: Cancellation) -> Artifacts:
    made, analyzer = Artifacts(), ResultAnalyzer(database, stop)
    for outcome in outcomes:
        if isinstance(outcome, Missed):
            made.miss(outcome.task.title, outcome.reason)
        else:
            made.verification.delivered.append(outcome.task.title or "answer")
    for place, part in enumerate(intent.parts):
        _serve_part(still_to_make(part, outcomes), _candidates(part, place, outcomes), analyzer, made)
    if intent.er_diagram:
        diagram, remark = draw_schema(intent.er_diagram, database.schema())
        made.diagrams.append(diagram)
        made.remarks.append(remark)
        made.verification.delivered.append(ER_DIAGRAM)
    for done in (outcome for outcome in outcomes if isinstance(outcome, Done)):
        asked = made.told.get(done.result.title, [])
        is_drawn = any(finding.kind in ("flow", "tree") for finding in asked)
        further = [] if is_drawn else unasked_findings(done.result, done.grounding.question)
        made.findings += [*asked, *(finding for finding in further if finding not in asked)]
    return made


def still_to_make(part: Part, outcomes: Sequence[Outcome]) -> Part:
    """Code must not look for outliers among the rows of a query that was taught to give the outliers."""
    own = (each for each in outcomes if isinstance(each, Done) and each.task.part in (None, part))
    made = {kind for each in own for kind in each.plan.analyses}
    return replace(part, analyses=tuple(kind for kind in part.analyses if kind not in made))


def _serve_part(part: Part, results: Sequence[Result], analyzer: ResultAnalyzer, made: Artifacts) -> None:
    def first(kind: str, make: Callable[[Result], T]) -> tuple[Result, T] | None:
        name, errors = _NAMES.get(kind, f"{kind} chart"), [] if results else [unsuitable("Its query gave no answer.")]
        for result in results:
            try:
                product = make(result)
            except RecallError as error:
                analyzer.cancellation.check()
                errors.append(error)
            else:
                made.verification.delivered.append(name)
                return result, product
        made.miss(name, errors[0].message)
        return None

    for chart in part.charts:
        if drawn := first(chart, partial(analyzer.chart, chart, part.question)):
            made.charts.append(drawn[1])
            if chart not in ("scatter", "pie"):
                left_out = measures_left_out(analyzer.subject(drawn[0], part.question), drawn[1])
                made.charts += [analyzer.chart(chart, name, drawn[0]) for name in left_out[:2]]
    for name in part.unknown_charts:
        made.miss(name, "Recall draws bar, line, pie and scatter charts, and histograms.")
    for diagram in part.diagrams:
        if found := first(diagram, partial(analyzer.diagram, diagram, part.question)):
            made.diagrams.append(found[1][0])
            made.told.setdefault(found[0].title, []).append(found[1][1])
    for analysis in part.analyses:
        if analysed := first(analysis, partial(analyzer.findings, analysis, part.question)):
            made.told.setdefault(analysed[0].title, []).extend(analysed[1])


def _candidates(part: Part, place: int, outcomes: Sequence[Outcome]) -> list[Result]:
    """The results that may be this part's, the likeliest first. None, if the likeliest is the one that failed."""
    wanted = terms(" ".join([part.question, *part.analyses, *part.charts]))

    def likelihood(index: int) -> float:
        outcome = outcomes[index]
        columns = outcome.result.columns if isinstance(outcome, Done) else []
        return len(wanted & terms(" ".join([outcome.task.title, *columns]))) + 0.5 * (index == place)

    own = [outcome for outcome in outcomes if outcome.task.part == part]
    ranked = own or [outcomes[index] for index in sorted(range(len(outcomes)), key=likelihood, reverse=True)]
    return [each.result for each in ranked if isinstance(each, Done)] if isinstance(ranked[0], Done) else []
