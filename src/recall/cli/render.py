"""Steps, results and answers, drawn for a terminal."""

import sys
from typing import get_args

from recall.app.operator import CLEAR_LINE
from recall.cli.drawing import draw_chart
from recall.cli.output import console, harmless, show, show_table, show_warnings
from recall.core.answers import Answer, confidence_band
from recall.core.events import Event, MemoryChanged, Phase, ReflectionRetry, Status, ToolCalled
from recall.core.queries import Result
from recall.core.words import clipped
from recall.insight.analysis import listed_rows
from recall.insight.cells import is_number
from recall.insight.formats import row_texts

_PHASES = get_args(Phase)
_WIDEST_UNWRAPPED = 32
_BAND_STYLES = {"high": "green", "medium": "yellow", "low": "red"}


def show_progress(event: Event) -> None:
    match event:
        case Status(state="started") if sys.stderr.isatty():
            print(f"{CLEAR_LINE}{_step(event.phase)} {event.message}…", end="", file=sys.stderr, flush=True)
        case Status(state="finished"):
            line = f"{_step(event.phase)} {event.duration:5.2f}s  {' '.join(event.message.split())}"
            width = console(stderr=True).width
            show(clipped(line, width), "dim", stderr=True)
        case ToolCalled():
            line = f"    {event.tool}: {' '.join(event.input.split())}"
            show(clipped(line, console(stderr=True).width), "dim", stderr=True)
        case ReflectionRetry():
            show(f"    Repair {event.retry}: {event.error}", "yellow", stderr=True)
        case MemoryChanged():
            for note in event.notes:
                if note.kind == "learning":
                    show(f"    Learned: {note.text}", "cyan", stderr=True)


def _step(phase: Phase) -> str:
    return f"{_PHASES.index(phase) + 1}/{len(_PHASES)} {phase.replace('_', ' '):<17}"


def show_result(result: Result, *, most_rows: int | None = None) -> None:
    rows = result.rows[:most_rows]
    texts = [result.columns, *(row_texts(row, result.formats) for row in rows)]
    widths = [min(max(map(len, column)), _WIDEST_UNWRAPPED) + 3 for column in zip(*texts, strict=True)]
    if sum(widths) - 3 > console().width:
        # Too many columns to read side by side.
        for number, row in enumerate(texts[1:], 1):
            show_table([f"row {number}", ""], zip(result.columns, row, strict=True))
    else:
        numeric = [index for index in range(len(result.columns)) if any(is_number(row[index]) for row in rows)]
        show_table(result.columns, texts[1:], numeric)
    if len(rows) < len(result.rows):
        show(f"… {len(result.rows) - len(rows):,} more rows. --json or a pipe gets them all.", "dim")


def in_bytes(count: int) -> str:
    from rich.filesize import decimal

    return decimal(count)


def show_sql(sql: str) -> None:
    if not sys.stdout.isatty():
        show(sql)
        return
    from rich.syntax import Syntax

    console().print(Syntax(harmless(sql), "sql", theme="ansi_dark", background_color="default", word_wrap=True))


def show_answer(answer: Answer) -> None:
    show(stderr=True)
    show(answer.text, "bold")
    for finding in answer.findings:
        if finding.text not in answer.text:
            show(f"- {finding.text}")
    for chart in answer.charts:
        show("\n" + "\n".join(draw_chart(chart, console().width)), "cyan")
    for listed in listed_rows(answer.findings):
        show(f"\n{listed.title}", "bold")
        show_result(listed, most_rows=20 if sys.stdout.isatty() else None)
    for diagram in answer.diagrams:
        show(f"\n```mermaid\n{diagram}\n```")
    for result in answer.results:
        show(result.title and f"\n{result.title}", "bold")
        if result.rows:
            show_result(result, most_rows=20 if sys.stdout.isatty() else None)
            show()
        show_sql(f"-- database: {result.database}\n{result.sql}" if result.database else result.sql)
    show()
    show_warnings(warning.message for warning in answer.warnings)
    if answer.confidence_reasons:
        band = confidence_band(answer.confidence)
        show(f"Confidence: {band} ({answer.confidence:.2f})", _BAND_STYLES[band])
        for reason in answer.confidence_reasons:
            show(f"  - {reason}", "dim")
    if cited := [f"{note.topic} (v{note.version})" for note in answer.notes_used if note.kind != "table"]:
        show(f"Notes used: {', '.join(cited)}", "dim")
    for page in answer.sources:
        show(f"From the web: {page.title} <{page.url}>", "dim")
    if answer.bytes_scanned is not None:
        show(f"Scanned: {in_bytes(answer.bytes_scanned)}", "dim")
    written = f"{answer.model}, earlier (cached)" if answer.origin == "cache" and answer.model else answer.model
    show(f"Model: {written or 'none was used'}", "dim")
