"""The notes that hold whatever a question's words are, indexed so that a question never goes through them all."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from recall.agent.deps import Deps
from recall.core.notes import Kind, Note
from recall.core.schema import Schema
from recall.core.words import terms
from recall.memory.dependencies import drift
from recall.memory.subjects import is_named, subject

# More than any prompt has room for.
_MOST_A_TABLE = 400


class StandingNotes:
    def __init__(self, notes: Iterable[Note], schema: Schema) -> None:
        self._by_table: dict[str, list[tuple[int, Note]]] = defaultdict(list)
        """Those about no table are under the empty name."""
        self._by_term: dict[str, list[tuple[int, Note]]] = defaultdict(list)
        holding = [note for note in notes if not drift(note, schema)]
        names = [[name for name in (subject(note), *map(terms, note.synonyms)) if name] for note in holding]
        uses = Counter(term for own in names for name in own for term in name)
        for place, (note, own) in enumerate(zip(holding, names, strict=True)):
            for rarest in {min(name, key=uses.__getitem__) for name in own}:
                self._by_term[rarest].append((place, note))
            tables = map(schema.table, (*note.tables, (note.scope or "").removeprefix("table:")))
            about = {table.sql_name for table in tables if table} or ({""} if note.kind != "table" else set())
            for name in about if note.kind != "metric" or note.check else ():
                self._by_table[name].append((place, note))
        for name, listed in self._by_table.items():
            older = (each for each in listed[:-_MOST_A_TABLE] if each[1].check or each[1].kind != "rule")
            self._by_table[name] = [*older, *listed[-_MOST_A_TABLE:]]

    def named_in(self, text: str) -> list[Note]:
        """Oldest first."""
        found = {place: note for term in terms(text) for place, note in self._by_term.get(term, ())}
        return [found[place] for place in sorted(found) if is_named(found[place], text)]

    def on(self, tables: Collection[str]) -> list[Note]:
        """Those about one of the tables, or about none. Oldest first."""
        found = {place: note for name in ("", *tables) for place, note in self._by_table.get(name, ())}
        return [found[place] for place in sorted(found)]


def standing_notes(kinds: tuple[Kind, ...], deps: Deps) -> StandingNotes:
    schema = deps.database.schema()
    name = "standing", kinds, deps.source, schema.fingerprint
    return deps.store.derived(name, kinds, lambda: StandingNotes(deps.notes.select(kinds), schema))
