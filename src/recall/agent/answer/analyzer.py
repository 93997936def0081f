"""Analyses and draws one result, with the database's help where its rows are not enough."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from recall.core.errors import RecallError
from recall.core.findings import Finding
from recall.core.layout import Layout
from recall.core.parts import Analysis, ChartKind, DiagramKind
from recall.core.queries import Cancellation, Result
from recall.database.coverage import DatabaseCoverage
from recall.database.guarded import Database
from recall.database.whole_result import figures_of
from recall.insight.analysis import analyse
from recall.insight.charts import default_kind, make_chart
from recall.insight.figures import RowFigures
from recall.insight.flows import flow_diagram
from recall.insight.shape import shape_of, with_one_period
from recall.insight.subject import Subject
from recall.insight.trees import tree_diagram
from recall.insight.vega.specs import Chart
from recall.semantic.outputs import follow_outputs

_MOST_ROWS = 100_000


@dataclass(frozen=True)
class ResultAnalyzer:
    """Each method raises `unsuitable_rows`, or whatever the database raises."""

    subject: Subject
    result: Result
    """As it was given, with its formats."""
    database: Database | None = None
    cancellation: Cancellation = field(default_factory=Cancellation)

    @classmethod
    def of(
        cls,
        result: Result,
        question: str = "",
        database: Database | None = None,
        stop: Cancellation | None = None,
        adds: Sequence[bool] = (),
    ) -> "ResultAnalyzer":
        """`adds` says of the last columns, which are metrics, whether each adds up."""
        stop = stop or Cancellation()
        followed = follow_outputs(result.sql, database.schema()) if database and result.sql else None
        layout = _with_metrics(followed.layout, adds) if followed else None
        whole = shape_of(result, layout)
        merged, layout = with_one_period(result, layout)
        shape = whole if merged is result else shape_of(merged, layout)
        figures = figures_of(merged, database, stop) if database else RowFigures(merged)
        subject = Subject(merged, shape, figures, question, database.today() if database else date.today())
        if database and followed and whole.layout.is_grouped and (times := whole.of("time")):
            subject = replace(subject, coverage=DatabaseCoverage(followed, times[0], database, stop))
        return cls(subject, replace(result, formats=whole.formats), database, stop)

    def about(self, question: str) -> "ResultAnalyzer":
        return replace(self, subject=replace(self.subject, question=question))

    def findings(self, analysis: Analysis) -> list[Finding]:
        return analyse(self.subject, analysis)

    def chart(self, kind: ChartKind) -> Chart:
        subject = self.subject
        if subject.result.truncated and (default_kind(subject) if kind == "auto" else kind) in ("box", "heatmap"):
            return make_chart(replace(subject, result=self._more_rows()), kind)
        try:
            return make_chart(subject, kind)
        except RecallError as error:
            if not subject.result.truncated or error.code == "cancelled":
                raise
        chart = make_chart(replace(subject, figures=RowFigures(subject.result)), kind)
        chart["title"]["subtitle"] = f"The first {len(subject.result.rows):,} rows only"
        return chart

    def diagram(self, kind: DiagramKind, outcome: str = "") -> tuple[str, Finding]:
        result = self._more_rows()
        return flow_diagram(result) if kind == "flow" else tree_diagram(result, self.subject.question, outcome)

    def _more_rows(self) -> Result:
        if self.result.truncated and self.database:
            return self.database.run(self.result.sql, self.cancellation, rows=_MOST_ROWS)
        return self.result


def _with_metrics(layout: Layout, adds: Sequence[bool]) -> Layout:
    """A definition knows better than its SQL, where a running total or a balance is a sum like any other."""
    groups = len(layout.outputs) - len(adds)
    if not adds or groups < 0:
        return layout
    metrics = (
        replace(own, kind="aggregate", adds=each) for own, each in zip(layout.outputs[groups:], adds, strict=True)
    )
    return replace(layout, outputs=(*layout.outputs[:groups], *metrics), is_grouped=True)
