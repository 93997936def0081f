"""Keeps what was read of the notes for as long as they are unchanged, in this process or any other.

Each tenant's notes of each kind have a stamp, which every write to them replaces.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from typing import TypeVar, cast

from recall.core.records import new_id
from recall.stores.engine import EVERY_TENANT
from recall.stores.view import View

T = TypeVar("T")
_MOST_KEPT = 2000
# A note of one of these kinds may hide one of the other.
_NAMESAKES = {"rule": "metric", "metric": "rule"}


class Revisions(View):
    def derived(self, name: Hashable, kinds: Collection[str], make: Callable[[], T]) -> T:
        if self.is_in_transaction:
            return make()
        stamps, kept = self._stamps(), self.backing.derived
        key, version = (name, self.caller.tenant, self.caller.person), tuple(map(stamps.get, kinds))
        found = kept.pop(key, None)
        kept[key] = found = found if found and found[0] == version else (version, make())
        if len(kept) > _MOST_KEPT:
            kept.pop(next(iter(kept.copy())), None)
        return cast(T, found[1])

    def _stamps(self) -> Mapping[str, str]:
        """Only for the kinds of which the caller's tenant has had notes."""
        key, pinned = (self.caller.tenant, self.backing.commits[0]), None if self.is_in_transaction else self.pinned
        if pinned is not None and key in pinned:
            return pinned[key]
        stamps: dict[str, str] = {}
        listing = f"SELECT kind, stamp FROM revisions WHERE tenant IN (:tenant, '{EVERY_TENANT}') ORDER BY tenant, kind"
        for kind, stamp in self._execute(listing):
            for each in filter(None, (kind, _NAMESAKES.get(kind))):
                stamps[each] = stamps.get(each, "") + stamp
        if pinned is not None:
            pinned[key] = stamps
        return stamps

    def _revise(self, kinds: Collection[str], *, shared: bool) -> None:
        """Call it inside the transaction that changes the notes."""
        revising = """INSERT INTO revisions VALUES (:home, :kind, :stamp)
                      ON CONFLICT (tenant, kind) DO UPDATE SET stamp = :stamp"""
        for kind in kinds:
            self.engine.execute(
                revising, home=EVERY_TENANT if shared else self.caller.tenant, kind=kind, stamp=new_id()
            )
        self.backing.uncommitted.has_revised = True
