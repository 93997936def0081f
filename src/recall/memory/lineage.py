"""What one note is built on, and all that is built on it."""

from collections.abc import Iterable
from dataclasses import dataclass

from recall.core.notes import DERIVED_KINDS, OPEN, RULE_KINDS, Note, topic_key
from recall.core.payloads import QueryPayload
from recall.memory.links import link_to
from recall.memory.repository import NoteRepository
from recall.memory.search import current_version
from recall.semantic.compiled import Compiled


@dataclass(frozen=True)
class Placed:
    dashboard_id: str
    dashboard: str
    tile: str


@dataclass(frozen=True)
class Lineage:
    note: Note
    tables: list[str]
    """Each as `table` or `table.column`."""
    built_on: list[Note]
    used_by: list[Note]
    tiles: list[Placed]


def lineage_of(notes: NoteRepository, note: Note) -> Lineage:
    catalog = notes.catalog()

    def parts(metric: Note) -> Iterable[Note]:
        total = catalog.total(metric) if catalog and metric.definition and metric.status == "active" else None
        return total.notes if isinstance(total, Compiled) else ()

    computed = (catalog.find(each.metric) for each in note.payload_as(QueryPayload).basis if catalog)
    cited = (current_version(notes.store, each) for each in notes.store.get(note.cites))
    below = _others([*parts(note), *filter(None, computed), *cited], note)
    metrics = _others((each for each in notes.select(["metric"]) if note.id in [p.id for p in parts(each)]), note)
    rules = [note, *metrics]
    old_ids = {each.id for each in notes.lineage(rules, forwards=False)}

    def is_built(each: Note) -> bool:
        return any(link_to(each, rule if rule.kind in RULE_KINDS else None, old_ids, None) for rule in rules)

    derived = _others(filter(is_built, notes.select(DERIVED_KINDS, OPEN)), note)
    reached, questions = old_ids | {each.id for each in derived}, {each.key for each in (note, *derived) if each.sql}
    tiles = [
        Placed(dashboard.id, dashboard.title, pin.title)
        for dashboard in notes.store.dashboards()
        for pin in dashboard.tiles
        if reached.intersection(pin.turn.cites) or topic_key(pin.turn.standalone) in questions
    ]
    columns = [f"{each.table}.{each.column}" for each in note.depends_on if each.column]
    tables = [*sorted(note.tables - {each.table for each in note.depends_on if each.column}), *columns]
    return Lineage(note, tables, below, [*metrics, *derived], tiles)


def _others(notes: Iterable[Note], own: Note) -> list[Note]:
    return list({note.id: note for note in notes if note.id != own.id and note.status in OPEN}.values())
