"""Looks up the values that a question may name, with as few scans of the table as will do."""

from recall.core.errors import RecallError
from recall.core.queries import Cancellation
from recall.core.schema import Column, Table
from recall.core.words import words
from recall.database.guarded import Database


def stored_values(
    database: Database, cancellation: Cancellation, table: Table, column: Column, phrases: tuple[str, ...], pattern: str
) -> list[str]:
    """A `Lookup`, once its first two arguments are bound."""
    dialect = database.schema().sql_dialect
    text, literal = dialect.as_text(column.sql_name), dialect.quoted

    def where(test: str) -> list[str]:
        return _first_column(f"SELECT DISTINCT {text} FROM {table.sql_name} WHERE {test}", database, cancellation)

    if pattern:
        return [phrase for phrase in phrases if where(f"{text} LIKE {literal(pattern.replace('{}', phrase))} LIMIT 1")]
    sampled = database.profile(table).columns.get(column.name)
    known = [each for phrase in phrases if sampled and (each := sampled.by_words.get(" ".join(words(phrase))))]
    # As it was typed, and no other reading of it has other words: nothing that the table holds could come first.
    if phrases[0] in known and all(
        each.startswith(phrases[0]) and words(each) == words(phrases[0]) for each in phrases
    ):
        return [phrases[0]]
    # This test can use an index. SQLite's lower() knows only ASCII, hence the spelled-out cases.
    cases = {case for phrase in phrases for case in (phrase, phrase.lower(), phrase.upper(), phrase.title())}
    found = where(f"{text} IN ({', '.join(map(literal, sorted({*cases, *known})))})")
    return found or where(f"lower({text}) IN ({', '.join(f'lower({literal(phrase)})' for phrase in phrases)})")


def _first_column(sql: str, database: Database, cancellation: Cancellation) -> list[str]:
    try:
        result = database.run(sql, cancellation, unasked=True)
    except RecallError as error:
        if error.code in ("cancelled", "connection_failed"):
            raise
        return []
    is_whole = not any(warning.code in ("masked", "truncated") for warning in result.warnings)
    return [value for (value,) in result.rows] if is_whole else []
