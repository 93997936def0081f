"""Makes the charts, diagrams and findings that a request asks for, and notes each one that cannot be made."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from recall.agent.answer.analyzer import ResultAnalyzer
from recall.agent.answer.without_query import ER_DIAGRAM, draw_schema
from recall.agent.runner import Done, Missed, Outcome
from recall.agent.writers.plans import EXPLAINED_BY
from recall.core.errors import RecallError
from recall.core.findings import Finding, Verification
from recall.core.intent import Intent
from recall.core.parts import Analysis, ChartKind, DiagramKind, Part, chart_name
from recall.core.queries import Cancellation, Result
from recall.core.words import terms
from recall.database.guarded import Database
from recall.insight.analysis import unasked_findings
from recall.insight.charts import kind_of, marked_outliers, measures_left_out
from recall.insight.subject import unsuitable
from recall.insight.trends import edges_of
from recall.insight.vega.specs import Chart

_MOST_FURTHER_CHARTS = 5
_OF_ONE_MEASURE = ("bar", "line", "histogram", "box", "number")
_NAMES = {
    "flow": "flowchart",
    "tree": "decision tree",
    "summary": "statistics",
    "trend": "trend",
    "contributors": "top contributors",
    "outliers": "outliers",
    "quality": "data quality",
}


@dataclass
class Section:
    """One query's share of an answer."""

    done: Done
    analyzer: ResultAnalyzer
    asked: list[Finding] = field(default_factory=list)
    unasked: list[Finding] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    """What must be said of its rows, whoever words the answer."""
    further: list[Result] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        return [*self.asked, *self.unasked]


@dataclass
class Artifacts:
    sections: list[Section]
    charts: list[Chart] = field(default_factory=list)
    diagrams: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    verification: Verification = field(default_factory=Verification)

    @property
    def findings(self) -> list[Finding]:
        return [finding for section in self.sections for finding in section.findings]

    @property
    def results(self) -> list[Result]:
        return [result for section in self.sections for result in (section.analyzer.result, *section.further)]

    def miss(self, name: str, reason: str) -> None:
        self.verification.missing.append(name)
        self.verification.reasons.append(reason)


def make_artifacts(intent: Intent, outcomes: Sequence[Outcome], database: Database, stop: Cancellation) -> Artifacts:
    made = Artifacts([_section(each, stop) for each in outcomes if isinstance(each, Done)])
    made.charts += [c for each in made.sections if (found := each.done.plan.explanation) for c in found.charts]
    for outcome in outcomes:
        if isinstance(outcome, Missed):
            made.miss(outcome.task.title, outcome.reason)
        else:
            made.verification.delivered.append(outcome.task.title or "answer")
    for place, part in enumerate(intent.parts):
        likeliest = _candidates(part, place, outcomes)
        sections = [section for done in likeliest for section in made.sections if section.done is done]
        _PartMaker(still_to_make(part, outcomes), sections, made, stop, is_alone=len(intent.parts) == 1).make()
    if intent.er_diagram:
        diagram, remark = draw_schema(intent.er_diagram, database.schema())
        made.diagrams.append(diagram)
        made.remarks.append(remark)
        made.verification.delivered.append(ER_DIAGRAM)
    for section in made.sections:
        _add_unasked(section, stop)
    return made


def _section(done: Done, stop: Cancellation) -> Section:
    database = done.deps.database
    question, adds = (
        done.plan.question or done.grounding.question,
        done.plan.compiled.adds if done.plan.compiled else (),
    )
    analyzer = ResultAnalyzer.of(done.result, done.task.title or question, database, stop, adds)
    if (found := done.plan.explanation) is None:
        return Section(done, analyzer)
    further = [ResultAnalyzer.of(result, "", database, stop).result for result in found.results]
    return Section(done, analyzer, list(found.findings), [], list(found.caveats), further)


def _add_unasked(section: Section, stop: Cancellation) -> None:
    subject = section.analyzer.subject
    kinds = {finding.kind for finding in section.asked}
    if kinds & {"flow", "tree"} or section.done.plan.explanation or subject.result.truncated:
        return
    section.unasked = [finding for finding in unasked_findings(subject) if finding.kind not in kinds]
    if subject.shape.layout.is_grouped or "trend" in kinds:
        with suppress(RecallError):
            section.caveats += edges_of(subject).sentences
    section.caveats += [each.text for each in section.findings if each.kind == "change" and "days" in each.values]
    stop.check()


def still_to_make(part: Part, outcomes: Sequence[Outcome]) -> Part:
    """Code must not look for outliers among the rows of a query that was taught to give the outliers."""
    own = (each.plan for each in outcomes if isinstance(each, Done) and each.task.part in (None, part))
    made = {kind for plan in own for kind in (EXPLAINED_BY if plan.change else plan.analyses)}
    charts = tuple(kind for kind in part.charts if kind not in made & EXPLAINED_BY)
    return replace(part, charts=charts, analyses=tuple(kind for kind in part.analyses if kind not in made))


@dataclass(frozen=True)
class _PartMaker:
    part: Part
    sections: Sequence[Section]
    """Those that may be the part's, the likeliest first."""
    made: Artifacts
    stop: Cancellation
    is_alone: bool

    def make(self) -> None:
        part, made = self.part, self.made
        for kind, sections in self._charts_wanted():
            self._first(chart_name(kind), sections, partial(self._draw, kind))
        for name in part.unknown_charts:
            made.miss(name, "Recall cannot draw that kind of chart. docs/insights.md lists those that it can.")
        for diagram in part.diagrams:
            self._first(_NAMES[diagram], self.sections, partial(self._add_diagram, diagram))
        for analysis in part.analyses:
            self._first(_NAMES[analysis], self.sections, partial(self._analyse, analysis))

    def _charts_wanted(self) -> list[tuple[ChartKind, Sequence[Section]]]:
        """Where one request took several queries, each query that has rows to draw gets its chart."""
        kinds, own = self.part.charts, [each for each in self.made.sections if len(each.done.result.rows) > 1]
        if self.is_alone and len(own) > 1 and len(kinds) in (1, len(own)):
            return [(kinds[place % len(kinds)], [section]) for place, section in enumerate(own)]
        return [(kind, self.sections) for kind in kinds]

    def _first(self, name: str, sections: Sequence[Section], make: Callable[[Section, ResultAnalyzer], None]) -> None:
        errors = [] if sections else [unsuitable("Its query gave no answer.")]
        for section in sections:
            try:
                make(section, section.analyzer.about(self.part.question))
            except RecallError as error:
                self.stop.check()
                errors.append(error)
            else:
                self.made.verification.delivered.append(name)
                return
        self.made.miss(name, errors[0].message)

    def _draw(self, kind: ChartKind, section: Section, analyzer: ResultAnalyzer) -> None:
        if kind == "auto" and "outliers" in self.part.analyses:
            with suppress(RecallError):
                self.made.charts.append(marked_outliers(analyzer.subject, *analyzer.findings("outliers")))
                return
        charts, subject = [analyzer.chart(kind)], analyzer.subject
        # A question in other words than the columns' names may have meant any of them.
        is_named = terms(self.part.question) & terms(
            " ".join(subject.result.columns[c] for c in subject.shape.of("measure"))
        )
        are_all_meant = bool(section.done.plan.compiled) or (subject.shape.layout.is_grouped and not is_named)
        if kind_of(charts[0]) in _OF_ONE_MEASURE:
            for name in measures_left_out(subject, charts[0], are_all_meant=are_all_meant)[:_MOST_FURTHER_CHARTS]:
                if name in measures_left_out(subject, charts[-1], are_all_meant=True):
                    with suppress(RecallError):
                        charts.append(analyzer.about(name).chart(kind))
        with suppress(RecallError):
            remarks = edges_of(subject).sentences if not subject.result.truncated else ()
            for title in (chart["title"] for chart in charts if remarks):
                title["subtitle"] = " ".join([*(f"{each}." for each in [title.get("subtitle")] if each), *remarks])
        self.made.charts += charts

    def _add_diagram(self, kind: DiagramKind, section: Section, analyzer: ResultAnalyzer) -> None:
        diagram, finding = analyzer.diagram(kind)
        self.made.diagrams.append(diagram)
        section.asked.append(finding)

    def _analyse(self, analysis: Analysis, section: Section, analyzer: ResultAnalyzer) -> None:
        section.asked += (found := analyzer.findings(analysis))
        if analysis == "outliers" and found[0].values["count"] and "auto" not in self.part.charts:
            self.made.charts.append(marked_outliers(analyzer.subject, found[0]))


def _candidates(part: Part, place: int, outcomes: Sequence[Outcome]) -> list[Done]:
    """The queries that may be this part's, the likeliest first. None, if the likeliest is the one that failed."""
    wanted = terms(" ".join([part.question, *part.analyses, *part.charts]))

    def likelihood(index: int) -> float:
        outcome = outcomes[index]
        columns = outcome.result.columns if isinstance(outcome, Done) else []
        return len(wanted & terms(" ".join([outcome.task.title, *columns]))) + 0.5 * (index == place)

    own = [outcome for outcome in outcomes if outcome.task.part == part]
    ranked = own or [outcomes[index] for index in sorted(range(len(outcomes)), key=likelihood, reverse=True)]
    return [each for each in ranked if isinstance(each, Done)] if isinstance(ranked[0], Done) else []
