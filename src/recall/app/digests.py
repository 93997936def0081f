"""When a digest is due, and its delivery to a webhook."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Self
from urllib.parse import urlsplit

from recall.core.dashboards import Dashboard, OpenDashboard, Tile
from recall.core.errors import RecallError
from recall.core.notes import topic_key
from recall.insight.cells import is_number
from recall.insight.digests import has_moved
from recall.insight.restatements import rounded_text
from recall.memory.repository import text_digest
from recall.stores.store import SqlStore

_THRESHOLD = re.compile(r"(?P<tile>.*?)\s*(?P<sign>[<>])\s*(?P<limit>-?\d+(?:\.\d+)?)\s*", re.DOTALL)
_PERIOD = re.compile(r"\d{4}(?:-|$)")
_SECONDS = 30


@dataclass(frozen=True)
class Threshold:
    tile_id: str
    is_above: bool
    limit: Decimal

    @classmethod
    def read(cls, text: str, dashboard: Dashboard) -> Self:
        """A dashboard of one tile needs no title before the sign."""
        if not (said := _THRESHOLD.fullmatch(text)):
            raise RecallError("bad_dashboard", f"{text[:200]!r} is no threshold.", 'Write it as "Revenue>1000".')
        found = [each for each in dashboard.tiles if topic_key(said["tile"]) in ("", each.id, topic_key(each.title))]
        if len(found) != 1:
            hint = f"Name one of: {'; '.join(each.title for each in dashboard.tiles)}."
            raise RecallError("bad_dashboard", f'"{said["tile"][:200]}" is not the title of one tile.', hint)
        return cls(found[0].id, said["sign"] == ">", Decimal(said["limit"]))


@dataclass(frozen=True)
class News:
    causes: list[str]
    """A sentence for each trigger that has fired since the last digest."""
    seen: Mapping[str, str]


def news_in(
    opened: OpenDashboard, stored: Dashboard, thresholds: Sequence[Threshold], *, restated: bool, destination: str
) -> News:
    """Each destination has its own record, so that one digest does not use up another's news."""
    states: dict[str, tuple[str, str]] = {}
    for tile in opened.tiles:
        if restated and tile.status != "failed":
            changes = [each.at.isoformat() for each in tile.restated.changes] if tile.restated else []
            state = "in review" if tile.status == "in_review" else " ".join(["restated", *changes] * has_moved(tile))
            states[tile.id] = state, f'"{tile.title}" {"is in review" if not tile.restated else "was restated"}.'
        states |= {repr(each): _against(each, tile) for each in thresholds if each.tile_id == tile.id}
    keyed = {text_digest(f"{destination} {name}")[:16]: each for name, each in states.items()}
    causes = [cause for key, (state, cause) in keyed.items() if state and stored.reported.get(key) != state]
    return News(causes, {key: state for key, (state, _) in keyed.items()})


def _against(threshold: Threshold, tile: Tile) -> tuple[str, str]:
    """A tile with no number is news too, or a broken alarm would pass for a quiet one."""
    rows = tile.answer.rows if tile.answer else []
    watched = rows[-1:] if rows and _PERIOD.match(str(rows[-1][0])) else rows
    numbers = [
        Decimal(rounded_text(cell)) for row in watched for cell in [each for each in row if is_number(each)][-1:]
    ]
    if not numbers or not all(number.is_finite() for number in numbers):
        return "unknown", f'"{tile.title}" has no number to compare with {threshold.limit:,}.'
    value = max(numbers) if threshold.is_above else min(numbers)
    is_past = value > threshold.limit if threshold.is_above else value < threshold.limit
    side = "above" if threshold.is_above else "below"
    return (
        side * is_past,
        f'"{tile.title}" {"has" if watched[1:] else "is"} {value:,}, which is {side} {threshold.limit:,}.',
    )


def keep_reported(store: SqlStore, dashboard_id: str, news: News) -> None:
    with store.transaction():
        if news.seen and (dashboard := store.dashboard(dashboard_id)):
            store.put_dashboard(replace(dashboard, reported={**dashboard.reported, **news.seen}))


def webhook_url(given: str, environment: Mapping[str, str]) -> str:
    """The URL is a secret, so it may be named by a variable, and no message repeats it."""
    url = environment.get(given, given).strip()
    if not re.fullmatch(r"https?://[\w.:@%\[\]-]+(?:[/?]\S*)?", url):
        hint = "Give a URL that starts with https://, or the name of a variable that holds one."
        raise RecallError("bad_settings", "The webhook is not a URL.", hint)
    return url


def is_slack(url: str) -> bool:
    return urlsplit(url).netloc in ("hooks.slack.com", "hooks.slack-gov.com")


def post(url: str, message: Mapping[str, Any]) -> None:
    import httpx2

    try:
        reply = httpx2.post(url, json=message, timeout=_SECONDS)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        problem = f"The webhook could not be reached ({type(error).__name__})."
        raise RecallError("webhook_failed", problem, "Check its URL and the network.") from None
    if not reply.is_success:
        hint = "Check that its URL is still in use, and that it takes this --format."
        raise RecallError("webhook_failed", f"The webhook answered with status {reply.status_code}.", hint)
