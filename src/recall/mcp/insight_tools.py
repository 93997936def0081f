"""The tools that work on rows: statistics, charts, diagrams, and checks of what is said about them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from recall.agent.answer.analyzer import ResultAnalyzer
from recall.agent.answer.without_query import draw_schema
from recall.agent.intent.parts import read_parts
from recall.agent.retrieval.values import named_values
from recall.app.choosing import database_of
from recall.app.workspace import Workspace
from recall.core.errors import RecallError
from recall.core.findings import Finding
from recall.core.parts import Analysis, ChartKind, merged
from recall.core.queries import Result
from recall.core.schema import TableProfile
from recall.database.guarded import Database
from recall.insight.analysis import unasked_findings
from recall.insight.subject import unsuitable
from recall.insight.summary import summarize, summarize_simply
from recall.insight.trees import read_rules, rules_diagram
from recall.insight.verify import untraced
from recall.mcp.tools import Reply, tool
from recall.sql.facts import query_facts

ResultId = Annotated[str | None, Field(description="From execute_query or ask")]
Rows = Annotated[list[dict[str, Any]] | None, Field(description="In place of a result_id", max_length=100_000)]
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9]\d*)\.\d+|\d{16,}|Infinity)|NaN")


class InsightTools:
    def __init__(self, workspace: Workspace) -> None:
        self._analyst = workspace.analyst
        self._wiring = workspace.wiring

    @tool("reads")
    def analyze_data(
        self, result_id: ResultId = None, rows: Rows = None, analyses: list[Analysis] | None = None, column: str = ""
    ) -> Reply:
        """Call in place of doing arithmetic on rows. Gives totals, spread, trend, top contributors, IQR outliers and
        data quality, over the whole result even if it was cut off. `column` picks the amount."""
        result, findings, withheld = self._result(result_id, rows), [], []
        if column and column not in result.columns:
            raise unsuitable(f"The rows have no column {column[:80]}.", f"Use one of: {', '.join(result.columns)}.")
        analyzer = self._analyzer(result, column)
        for analysis in analyses or get_args(Analysis):
            try:
                findings += analyzer.findings(analysis)
            except RecallError as error:
                withheld.append(f"{analysis}: {error.message}")
        return {"findings": findings, "withheld": withheld}

    @tool("reads")
    def generate_chart(
        self, result_id: ResultId = None, rows: Rows = None, chart_type: ChartKind = "auto", title: str = ""
    ) -> Reply:
        """Call when the user wants a chart. Returns a Vega-Lite spec with its data."""
        chart = self._analyzer(self._result(result_id, rows), title).chart(chart_type)
        chart["title"]["text"] = title[:200] or chart["title"]["text"]
        return chart

    @tool("reads")
    def generate_flowchart(
        self,
        diagram_type: Literal["er", "process", "decision_tree"] = "process",
        result_id: ResultId = None,
        rows: Rows = None,
        tables: Annotated[list[str] | None, Field(description="For er: the tables to centre on")] = None,
        outcome: Annotated[str, Field(description="For a tree: the column to predict")] = "",
        rules: Annotated[
            str, Field(description="For a tree: sentences of the form if ... then ...", max_length=20_000)
        ] = "",
        database: str | None = None,
    ) -> Reply:
        """Call when the user wants a diagram. Returns Mermaid: `er` from the live keys, `process` from rows of
        (from, to, count) or (id, state, time), `decision_tree` from rules or labelled rows."""
        if diagram_type == "er":
            schema = self._wiring.at(database).each()[0].database.refresh()
            if unknown := [name for name in tables or () if not schema.table(name)]:
                raise RecallError("unknown_table", f"There is no table {unknown[0][:80]}.", "get_schema lists them.")
            diagram, text = draw_schema(" ".join(tables or ()), schema)
            return {"mermaid": diagram, "text": text}
        if rules:
            diagram, finding = rules_diagram(read_rules(rules))
        else:
            kind: Literal["flow", "tree"] = "flow" if diagram_type == "process" else "tree"
            diagram, finding = self._analyzer(self._result(result_id, rows)).diagram(kind, outcome)
        return {"mermaid": diagram, "text": finding.text}

    @tool("reads")
    def explain_data(self, result_id: ResultId = None, rows: Rows = None, question: str = "") -> Reply:
        """Call for a plain-language account of rows in which every number is right."""
        analyzer = self._analyzer(self._result(result_id, rows), question)
        findings = unasked_findings(analyzer.subject) or _every_finding(analyzer, ["summary"])
        told = [finding.text for finding in findings]
        return {"text": summarize(analyzer.subject), "simply": summarize_simply(findings), "findings": told}

    @tool("reads")
    def verify_response(
        self,
        response: Annotated[str, Field(description="Your draft answer", max_length=50_000)],
        question: Annotated[str, Field(max_length=2000)] = "",
        result_id: ResultId = None,
        rows: Rows = None,
        delivered: Annotated[list[str] | None, Field(description="What you made: pie, line, er, flow, tree...")] = None,
    ) -> Reply:
        """Call before answering. Lists the numbers and names in your draft that the rows do not support, and the charts
        or diagrams that the question asks for and `delivered` lacks."""
        result, (parts, er_diagram) = self._result(result_id, rows), read_parts(question)
        named = named_values(f"- {response}", _profiles(result, database_of(result, self._wiring)))
        findings = _every_finding(analyzer := self._analyzer(result, question), get_args(Analysis))
        stored = [each.value for each in named if not each.value.islower()]
        unsupported = untraced(response, question, [result], findings, stored)
        wanted, made = merged(parts, ""), " ".join(delivered or ()).lower().replace("process", "flow")
        asked = [*wanted.charts, *wanted.diagrams, *(["er"] if er_diagram else [])]
        missing = [
            kind
            for kind in asked
            if not (made if kind == "auto" else re.search(rf"(?<![a-z]){kind.rpartition('_')[2]}", made))
        ]
        instead = summarize(analyzer.subject) if unsupported else ""
        return {"ok": not (unsupported or missing), "untraced": unsupported, "missing": missing, "say_instead": instead}

    def _analyzer(self, result: Result, question: str = "") -> ResultAnalyzer:
        return ResultAnalyzer.of(result, question, database_of(result, self._wiring))

    def _result(self, result_id: str | None, rows: list[dict[str, Any]] | None) -> Result:
        if result_id:
            return self._analyst.result(result_id)
        if rows is None:
            raise unsuitable("No rows were given.", "Call execute_query, and pass its result_id.")
        columns = list(dict.fromkeys(name for row in rows for name in row))
        cells = [_as_numbers([row.get(name) for row in rows]) for name in columns]
        return Result("", columns, ["any"] * len(columns), list(zip(*cells, strict=True)), False, 0)


def _profiles(result: Result, database: Database | None) -> dict[str, TableProfile]:
    if database is None:
        return {}
    read = map(database.schema().table, query_facts(result.sql, database.schema()).tables)
    return {table.sql_name: database.profile(table) for table in read if table}


def _every_finding(analyzer: ResultAnalyzer, analyses: Sequence[Analysis]) -> list[Finding]:
    findings = []
    for analysis in analyses:
        with suppress(RecallError):
            findings += analyzer.findings(analysis)
    return findings


def _as_numbers(cells: list[Any]) -> list[Any]:
    """Decimals travel as text in JSON."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    if not any(map(_DECIMAL.fullmatch, texts)) or not all(_DECIMAL.fullmatch(t) or t.isdigit() for t in texts):
        return cells
    return [Decimal(cell) if isinstance(cell, str) else cell for cell in cells]
