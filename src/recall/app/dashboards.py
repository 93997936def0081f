"""Making, arranging and opening dashboards, as one caller."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from recall.agent.deps import Deps
from recall.agent.tiles import pinned_afresh, refresh
from recall.app.conversations import Conversations
from recall.app.observing import audit
from recall.app.wiring import Wiring
from recall.core.access import Caller
from recall.core.dashboards import MOST_DASHBOARDS, MOST_TILES, Dashboard, OpenDashboard, Pin, Tile
from recall.core.errors import RecallError
from recall.core.notes import topic_key
from recall.core.queries import Cancellation
from recall.core.records import now
from recall.core.scanning import counting_scans

_AT_ONCE = 8


class Dashboards:
    def __init__(self, wiring: Wiring, conversations: Conversations) -> None:
        self._wiring = wiring
        self._store = wiring.store
        self._conversations = conversations

    def all(self) -> list[Dashboard]:
        return sorted(self._store.dashboards(), key=lambda each: each.title.casefold())

    def get(self, dashboard_id: str) -> Dashboard:
        if dashboard := self._store.dashboard(dashboard_id):
            return dashboard
        raise RecallError("no_such_dashboard", "There is no such dashboard.", "It may have been deleted.")

    def named(self, reference: str) -> Dashboard:
        """By its id, or by its title in any letter case."""
        every, key = self.all(), topic_key(reference)
        found = [each for each in every if reference in (each.id, each.title)]
        found = found or [each for each in every if key and topic_key(each.title) == key]
        if found[1:]:
            message = f'Several dashboards are called "{reference}": {", ".join(each.id for each in found)}.'
            raise RecallError("no_such_dashboard", message, "Give the id, which ends the dashboard's link.")
        if dashboard := next(iter(found), None) or self._store.dashboard(reference):
            return dashboard
        hint = f"There are: {', '.join(each.title for each in every[:20])}." if every else "Pin an answer on the page."
        raise RecallError("no_such_dashboard", f'There is no dashboard "{reference[:200]}".', hint)

    def can_change(self, dashboard: Dashboard) -> bool:
        caller = self._wiring.caller
        return dashboard.tenant == caller.tenant and (caller.role != "reader" or dashboard.owner == caller.person)

    def create(self, title: str, answer_ids: Sequence[str]) -> Dashboard:
        caller = self._wiring.caller
        if len(self._store.dashboards()) >= MOST_DASHBOARDS:
            raise RecallError("bad_dashboard", f"There are {MOST_DASHBOARDS:,} dashboards already.", "Delete some.")
        dashboard = Dashboard(title=title.strip(), tenant=caller.tenant, author=caller.name, owner=caller.person)
        with self._store.transaction():
            self._store.put_dashboard(dashboard := self._with_pins(dashboard, answer_ids))
            self._store.record("dashboard_created", dashboard.id, {})
        return dashboard

    def pin(self, dashboard_id: str, answer_ids: Sequence[str]) -> Dashboard:
        return self._change(dashboard_id, lambda old: self._with_pins(old, answer_ids))

    def rename(self, dashboard_id: str, title: str) -> Dashboard:
        return self._change(dashboard_id, lambda old: replace(old, title=title.strip()))

    def delete(self, dashboard_id: str) -> None:
        with self._store.transaction():
            self._store.delete_dashboard(self._own(dashboard_id).id)
            self._store.record("dashboard_deleted", dashboard_id, {})

    def change_tile(
        self, dashboard_id: str, tile_id: str, title: str | None, is_wide: bool | None, place: int | None, seen: bool
    ) -> Dashboard:
        """With `seen`, today's number becomes the one that later changes are compared with."""
        turn = _pin(self._own(dashboard_id), tile_id).turn
        turn = pinned_afresh(turn, self._wiring.deps(), Cancellation()) if seen else turn

        def changed(old: Dashboard) -> Dashboard:
            pin, tiles = _pin(old, tile_id), [each for each in old.tiles if each.id != tile_id]
            new = replace(pin, title=(title or pin.title).strip(), is_wide=pin.is_wide if is_wide is None else is_wide)
            tiles.insert(old.tiles.index(pin) if place is None else place, replace(new, turn=turn) if seen else new)
            return replace(old, tiles=tuple(tiles))

        return self._change(dashboard_id, changed)

    def remove_tile(self, dashboard_id: str, tile_id: str) -> Dashboard:
        def changed(old: Dashboard) -> Dashboard:
            gone = _pin(old, tile_id)
            return replace(old, tiles=tuple(each for each in old.tiles if each is not gone))

        return self._change(dashboard_id, changed)

    async def open(self, dashboard: Dashboard, start: str = "", end: str = "") -> OpenDashboard:
        """Runs every tile as this caller, together and within one cap on bytes."""
        start, end = _days(start, end)
        deps, room = await asyncio.to_thread(self._wiring.deps), asyncio.Semaphore(_AT_ONCE)
        at_home = await asyncio.to_thread(self._at_home, dashboard)

        async def run(pin: Pin) -> Tile:
            async with room:
                is_doubted = at_home is not None and await asyncio.to_thread(at_home.is_retired, pin.turn)
                return await refresh(pin, deps, (start, end), is_doubted=is_doubted)

        with counting_scans():
            tiles = await asyncio.gather(*map(run, dashboard.tiles))
        results = [each for tile in tiles if tile.answer for each in tile.answer.results]
        results += [each for tile in tiles if tile.restated for each in tile.restated.before]
        ran = {"sql": [each.sql for each in results], "rows": sum(len(each.rows) for each in results)}
        await audit(
            self._wiring, "dashboard_opened", dashboard=dashboard.id, what=dashboard.title, status="answered", **ran
        )
        can_change = self.can_change(dashboard)
        return OpenDashboard(dashboard.id, dashboard.title, dashboard.author, can_change, start, end, tiles)

    def _at_home(self, dashboard: Dashboard) -> Deps | None:
        """For a tenant that looks at another's dashboard: the memory that its tiles were pinned from."""
        if dashboard.tenant == self._wiring.caller.tenant:
            return None
        return self._wiring.acting_as(Caller(tenant=dashboard.tenant)).deps()

    def _with_pins(self, dashboard: Dashboard, answer_ids: Sequence[str]) -> Dashboard:
        turns = [self._conversations.answer(each, None) for each in answer_ids]
        if len(dashboard.tiles) + len(turns) > MOST_TILES:
            raise RecallError("bad_dashboard", f"A dashboard has at most {MOST_TILES} tiles.", "Start another.")
        if not all(turn.sql for turn in turns):
            raise RecallError("no_answer", "That answer ran no query.", "Pin one that has rows.")
        pins = (Pin(title=turn.standalone[:200], turn=replace(turn, session="")) for turn in turns)
        return replace(dashboard, tiles=(*dashboard.tiles, *pins))

    def _own(self, dashboard_id: str) -> Dashboard:
        if not self.can_change(dashboard := self.get(dashboard_id)):
            raise RecallError("forbidden", "You may not change this dashboard.", "Ask its author, or an editor.")
        return dashboard

    def _change(self, dashboard_id: str, change: Callable[[Dashboard], Dashboard]) -> Dashboard:
        with self._store.transaction():
            self._store.put_dashboard(changed := replace(change(self._own(dashboard_id)), changed_at=now()))
            self._store.record("dashboard_changed", dashboard_id, {})
        return changed


def _pin(dashboard: Dashboard, tile_id: str) -> Pin:
    if pin := next((each for each in dashboard.tiles if each.id == tile_id), None):
        return pin
    raise RecallError("no_such_dashboard", "That tile is no longer on the dashboard.", "Open the dashboard again.")


def _days(start: str, end: str) -> tuple[str, str]:
    """As 2026-01-31, which is the only way of writing a day that every engine reads alike."""
    try:
        start, end = (day and date.fromisoformat(day).isoformat() for day in (start, end))
    except ValueError:
        raise RecallError("bad_dashboard", "The period has a day that is no date.", "Write 2026-01-31.") from None
    if end and start > end:
        raise RecallError("bad_dashboard", "The period ends before it starts.", "Swap its first and last day.")
    return start, end
