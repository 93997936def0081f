"""Copies a SQLite memory into PostgreSQL: every tenant's, and all of it or none."""

from typing import Any

from recall.core.access import ITSELF
from recall.core.errors import RecallError
from recall.stores.engine import Engine, words_of
from recall.stores.records import load_note

# In an order that satisfies the foreign keys. Vectors are left out: they are made again at the first search.
_TABLES = ("notes", "barred", "usage", "answers", "sessions", "exchanges", "dashboards", "keys", "audit", "revisions")


def copy_memory(old: Engine, new: Engine) -> dict[str, int]:
    """Returns each table's count of rows. Raises `not_empty`."""
    # The old one's writers wait too, so that the copy is of one moment.
    with old.transaction(), new.transaction():
        # A server that has merely started has written a sample's notes, in its own name.
        used = "SELECT 1 FROM audit WHERE who <> :itself UNION ALL SELECT 1 FROM answers LIMIT 1"
        if new.execute(used, itself=ITSELF):
            hint = "Migrate into a new database. `recall memory export` and `import` merge one tenant's notes."
            raise RecallError("not_empty", "The PostgreSQL store already holds a memory. Nothing was changed.", hint)
        for table in _TABLES:
            new.execute(f"DELETE FROM {table}")
        return {table: _copy_table(table, old, new) for table in _TABLES}


def _copy_table(table: str, old: Engine, new: Engine) -> int:
    kinds = dict(old.execute("SELECT name, type FROM pragma_table_info(:table)", table=table))
    adding = f"INSERT INTO {table} ({', '.join(kinds)}) VALUES ({', '.join(f':{name}' for name in kinds)})"
    copied = last = 0
    while rows := old.execute(f"SELECT rowid, * FROM {table} WHERE rowid > :last ORDER BY 1 LIMIT 1000", last=last):
        for _, *cells in rows:
            row: dict[str, Any] = {
                name: bool(cell) if kinds[name] == "BOOLEAN" else cell for name, cell in zip(kinds, cells, strict=True)
            }
            new.execute(adding, **row)
            if table == "notes":
                new.index_words(row["seq"], words_of([row["kind"]], load_note(row["body"]).terms))
        copied, last = copied + len(rows), rows[-1][0]
    if "seq" in kinds:
        new.execute("SELECT setval(pg_get_serial_sequence(:table, 'seq'), :next, false)", table=table, next=last + 1)
    return copied
