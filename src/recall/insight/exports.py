"""An answer as a picture, a spreadsheet or a page."""

import base64
import csv
import io
import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from recall.core.answers import Answer, confidence_band
from recall.core.queries import Result
from recall.insight.analysis import listed_rows
from recall.insight.cells import exact_text, is_number
from recall.insight.formats import row_texts
from recall.insight.vega.specs import Chart

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001
_PLAIN_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_STYLE = """
.recall { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem } .recall p { white-space: pre-line }
.recall table { border-collapse: collapse; margin: 1rem 0 } .recall img { max-width: 100%; margin: .5rem 0 }
.recall td, .recall th { padding: .25rem .8rem; text-align: left; border-bottom: 1px solid #8884 }
.recall .number { text-align: right; font-variant-numeric: tabular-nums } .recall small { opacity: .7 }
.recall pre { background: #8881; padding: .8rem; border-radius: 6px; white-space: pre-wrap }
.recall .warning { border-left: 3px solid #e69f00; padding-left: .8rem }
"""


def as_csv(result: Result) -> bytes:
    """With the mark that tells Excel it is UTF-8. Text that a spreadsheet would run gets an apostrophe in front."""

    def cell(value: Any) -> str:
        text = "" if value is None else exact_text(value)
        would_run = _FORMULA.match(text) and not is_number(value) and not _PLAIN_NUMBER.fullmatch(text)
        return f"'{text}" if would_run else text

    out = io.StringIO()
    csv.writer(out).writerows([cell(value) for value in row] for row in (result.columns, *result.rows))
    return out.getvalue().encode("utf-8-sig", errors="replace")


def as_svg(chart: Chart) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_svg(_for_a_file(chart), allowed_base_urls=[]).encode()


def as_png(chart: Chart) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_png(_for_a_file(chart), scale=2, allowed_base_urls=[])


def _for_a_file(chart: Chart) -> Chart:
    """The converter measures text in the font that it ships. Drawn in a wider one, a legend runs off the picture."""
    config = chart.get("config", {})
    legend = config.get("legend", {}) | {"labelLimit": 0}
    return chart | {"padding": 16, "config": config | {"font": "Liberation Sans, Arial, sans-serif", "legend": legend}}


def as_page(answer: Answer) -> bytes:
    return in_page(answer.question, as_html(answer, None))


def in_page(title: str, body: str) -> bytes:
    """One file, with no script and nothing fetched."""
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width">'
        f'<body style="margin: 2rem auto; max-width: 60rem; padding: 0 1rem; font-family: system-ui, sans-serif">'
        f"<h1>{escape(title)}</h1>{body}</body></html>\n"
    ).encode(errors="replace")


def as_html(answer: Answer, most_rows: int | None, *, diagrams: bool = True) -> str:
    parts = [f"<p><b>{escape(answer.text)}</b></p>"]
    parts += [f'<p class="warning">{escape(warning.message)}</p>' for warning in answer.warnings]
    parts += [_picture(chart) for chart in answer.charts]
    parts.append(_list([finding.text for finding in answer.findings if finding.text not in answer.text]))
    for listed in listed_rows(answer.findings):
        parts += [f"<h2>{escape(listed.title)}</h2>", *_table(listed, most_rows)]
    parts += [f'<pre class="mermaid">{escape(diagram)}</pre>' for diagram in answer.diagrams if diagrams]
    for result in answer.results:
        parts += [f"<h2>{escape(result.title)}</h2>"] * bool(result.title)
        parts += [f"<pre>{escape(result.sql)}</pre>", *_table(result, most_rows)]
    parts.append(_list([f"{page.title}: {page.url}" for page in answer.sources]))
    if answer.confidence_reasons:
        reasons = escape(" ".join(answer.confidence_reasons))
        parts.append(f"<small>Confidence: {confidence_band(answer.confidence)}. {reasons}</small>")
    return f'<style>{_STYLE}</style><div class="recall">{"".join(parts)}</div>'


def _picture(chart: Chart) -> str:
    source = base64.b64encode(as_svg(chart)).decode()
    return f'<img alt="{escape(chart["title"]["text"])}" src="data:image/svg+xml;base64,{source}">'


def _list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>" if items else ""


def _table(result: Result, most_rows: int | None) -> Iterator[str]:
    rows = result.rows[:most_rows]
    marks = [' class="number"' * any(is_number(row[index]) for row in rows) for index in range(len(result.columns))]
    yield "<table><tr>" + "".join(f"<th{m}>{escape(name)}</th>" for m, name in zip(marks, result.columns, strict=True))
    for row in rows:
        yield "</tr><tr>" + "".join(
            f"<td{m}>{escape(text)}</td>" for m, text in zip(marks, row_texts(row, result.formats), strict=True)
        )
    yield "</tr></table>"
    if len(rows) < len(result.rows):
        yield f"<p><small>… {len(result.rows) - len(rows):,} more rows</small></p>"
