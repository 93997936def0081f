"""An opened dashboard, as a page and as a Slack message."""

from collections.abc import Iterator
from html import escape
from typing import Any

from recall.core.dashboards import OpenDashboard, Tile
from recall.core.queries import Result
from recall.core.words import clipped
from recall.insight.exports import as_html, in_page
from recall.insight.restatements import differences, have_same_rows, rows_in_brief

_MOST_ROWS = 50
# Slack's limits on a message's blocks, and on the text of a header and of a section.
_MOST_BLOCKS, _LONGEST_HEADER, _LONGEST_SECTION = 50, 150, 3000


def digest_page(dashboard: OpenDashboard) -> bytes:
    parts = [f"<p>{escape(period)}</p>" for period in _period(dashboard)]
    for tile in dashboard.tiles:
        remarks = "".join(f'<p class="warning">{escape(line)}</p>' for line in remarks_on(tile, dashboard))
        answer = as_html(tile.answer, _MOST_ROWS, diagrams=False) if tile.answer else ""
        parts.append(f'<section class="recall"><h2>{escape(tile.title)}</h2>{remarks}{answer}</section>')
    return in_page(dashboard.title, "".join(parts))


def digest_lines(dashboard: OpenDashboard) -> list[str]:
    """One paragraph for each tile."""
    paragraphs = list(_period(dashboard))
    for tile in dashboard.tiles:
        said = [tile.answer.text, *(each.message for each in tile.answer.warnings)] if tile.answer else []
        paragraphs.append("\n".join([tile.title, *said, *remarks_on(tile, dashboard)]))
    return paragraphs


def slack_message(dashboard: OpenDashboard, causes: list[str]) -> dict[str, Any]:
    """All of it is plain text, so that no value can become a link or a mention."""

    def block(kind: str, text: str, longest: int) -> dict[str, Any]:
        return {"type": kind, "text": {"type": "plain_text", "text": clipped(text, longest), "emoji": False}}

    paragraphs, room = [*causes, *digest_lines(dashboard)], _MOST_BLOCKS - 1
    if len(paragraphs) > room:
        paragraphs[room - 1 :] = [f"And {len(paragraphs) - room + 1} more tiles."]
    sections = (block("section", each, _LONGEST_SECTION) for each in paragraphs)
    # This is what a notification shows, and Slack reads <...> in it whatever it is told.
    brief = escape(clipped("\n".join([dashboard.title, *paragraphs]), _LONGEST_SECTION), quote=False)
    return {"text": brief, "mrkdwn": False, "blocks": [block("header", dashboard.title, _LONGEST_HEADER), *sections]}


def remarks_on(tile: Tile, dashboard: OpenDashboard) -> Iterator[str]:
    if tile.error:
        yield f"It failed. {tile.error.message} {tile.error.hint}"
    if (dashboard.start or dashboard.end) and tile.status == "current" and not tile.is_filtered:
        yield "The period does not apply to this tile."
    if tile.restated and tile.answer:
        yield " ".join(["Restated.", *map(_movement, tile.restated.before, tile.answer.results)])
        for change in tile.restated.changes:
            said = f'{change.author or "Someone"} changed "{change.topic}" on {change.at:%Y-%m-%d} to: {change.text}'
            yield said + (f" Why: {change.reason}" if change.reason else "")


def has_moved(tile: Tile) -> bool:
    """Whether a restatement changed its numbers, or may have."""
    before, results = tile.restated.before if tile.restated else [], tile.answer.results if tile.answer else []
    return tile.restated is not None and not (before and all(map(have_same_rows, before, results)))


def _movement(before: Result, after: Result) -> str:
    if have_same_rows(before, after):
        return "Its numbers are as they were."
    old, new = map(rows_in_brief, differences(before, after))
    return (
        f"Rows that went: {old}. Rows that came: {new}."
        if before.rows[1:] or after.rows[1:]
        else f"Before: {old}. Now: {new}."
    )


def _period(dashboard: OpenDashboard) -> Iterator[str]:
    if dashboard.start or dashboard.end:
        yield f"From {dashboard.start or 'the start'} through {dashboard.end or 'the end'}."
