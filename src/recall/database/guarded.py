"""A source behind its guard, limits and masks. Nothing else in Recall runs a user's SQL."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from math import inf
from zoneinfo import ZoneInfo

from recall.core.errors import RecallError, TableChangedError, TooManyBytesError
from recall.core.keys import with_facts, with_inferred_keys
from recall.core.pii.text import MASK, personal_values
from recall.core.ports import Source
from recall.core.queries import AnswerWarning, Cancellation, CheckedQuery, Limits, Priority, Result
from recall.core.schema import TENANT_SETTING, Schema, Table, TableFacts, TableProfile
from recall.core.words import counted
from recall.database.capped import CappedSource
from recall.database.profiles import Profiles
from recall.database.table_index import TableIndex
from recall.memory.reuse.templates import Template
from recall.sql.guard import Policy, check_query
from recall.sql.masking import mask_result, scrub_text

_MOST_CHECKED = 1000


@dataclass(frozen=True)
class _Seen:
    profiles: Profiles
    facts: tuple[TableFacts, ...]
    schema: Schema
    index: TableIndex
    templates: dict[tuple[str, str, str | None], Template | None] = field(default_factory=dict)
    checked: dict[str, tuple[CheckedQuery, list[tuple[Table, frozenset[str]]]]] = field(default_factory=dict)
    """The queries that have passed the guard, each with the masks that it passed under."""


class Database:
    def __init__(
        self, source: Source, policy: Policy, limits: Limits, name: str = "", *, is_joined: bool = False
    ) -> None:
        self.name = name
        self.is_joined = is_joined
        """Whether its tables are the results of other databases."""
        self.policy = policy
        self.source = source
        self._limits = limits
        self._capped = CappedSource(source, limits.bytes)
        self.probed: dict[str, tuple[float, list[object] | None]] = {}
        """What the lints have lately found out, by their query, with the time."""
        self._current: _Seen | None = None

    def refresh(self) -> Schema:
        """Look at the catalog again. Each call from outside does so once, and all its steps then see one schema."""
        whole = self.source.schema()
        if self._current is None or self._current.profiles.schema is not whole:
            self._see(whole, self._current.facts if self._current else ())
        return self._seen.schema

    def use_facts(self, facts: tuple[TableFacts, ...]) -> None:
        """Complete the catalog with what a dbt project knows."""
        if facts != self._seen.facts:
            self._see(self.whole_schema(), facts)

    def _see(self, whole: Schema, facts: tuple[TableFacts, ...]) -> None:
        allowed = replace(whole, tables=tuple(table for table in whole.tables if self.policy.allows(table)))
        allowed = with_facts(with_inferred_keys(allowed), facts)
        # A mask must follow a key to a denied table too.
        keyed = allowed if len(allowed.tables) == len(whole.tables) else with_facts(with_inferred_keys(whole), facts)
        profiles = Profiles(self._capped, whole, keyed, self.policy)
        self._current = _Seen(profiles, facts, allowed, TableIndex(allowed))

    @property
    def known_schema(self) -> Schema | None:
        """The same as `schema`, but it never connects."""
        return self._current.schema if self._current else None

    def schema(self) -> Schema:
        """As it was last seen, without the tables that the policy leaves out."""
        return self._seen.schema

    @property
    def index(self) -> TableIndex:
        return self._seen.index

    @property
    def profiles(self) -> Profiles:
        return self._seen.profiles

    @property
    def templates(self) -> dict[tuple[str, str, str | None], Template | None]:
        """Stored queries as they were read against this schema, by their id, question and SQL."""
        return self._seen.templates

    def today(self) -> date:
        return datetime.now(ZoneInfo(self._limits.time_zone) if self._limits.time_zone else None).date()

    def profile(self, table: Table) -> TableProfile:
        return self.profiles.of(table)

    def masked_columns(self, table: Table) -> frozenset[str]:
        return self.profiles.masked(table)

    def run(
        self,
        sql: str,
        cancellation: Cancellation,
        *,
        rows: int | None = None,
        seconds: float = inf,
        unasked: bool = False,
        priority: Priority = Priority.ANY,
    ) -> Result:
        """Recall's own queries may ask for another row limit, or a shorter time. `unasked` ones read few bytes."""
        limits = replace(self._limits, rows=rows or self._limits.rows, seconds=min(seconds, self._limits.seconds))
        limits = replace(limits, priority=Priority.KNOWN if unasked else priority)
        run = self._capped.run_unasked if unasked else self._capped.run
        try:
            try:
                result = run(query := self._checked(sql), limits, cancellation)
            except TableChangedError:
                self.refresh()
                result = run(query := self._checked(sql), limits, cancellation)
        except RecallError as error:
            if self.policy.mask:
                # Errors quote the value that they failed on.
                error.message, error.hint = scrub_text(error.message), scrub_text(error.hint)
                error.args = (error.code, error.message, error.hint)
            raise error from None
        if result.truncated:
            shown = counted(len(result.rows), "row")
            message = f"The result was cut off at {shown}. Filter or aggregate, or raise the max_rows setting."
            result = replace(result, warnings=[AnswerWarning("truncated", message)])
        notices = dict.fromkeys(notice for _, table in query.tables for notice in self._notices(table))
        told = (AnswerWarning("file_notice", text) for text in notices)
        unset = dict.fromkeys(_no_tenant(table) for _, table in query.tables if table.unset_setting)
        result = replace(result, warnings=[*result.warnings, *told, *unset], database=self.name)
        return mask_result(result, query) if self.policy.mask else result

    def _checked(self, sql: str) -> CheckedQuery:
        profiles, known = self.profiles, self._seen.checked
        # What is masked goes by samples, which are taken afresh from time to time.
        if (kept := known.get(sql)) and all(profiles.masked(table) == masked for table, masked in kept[1]):
            return kept[0]
        used: list[tuple[Table, frozenset[str]]] = []

        def masked(table: Table) -> frozenset[str]:
            used.append((table, columns := profiles.masked(table)))
            return columns

        query = check_query(sql, profiles.schema, self.policy, masked)
        if len(known) > _MOST_CHECKED:
            known.clear()
        known[sql] = query, used
        return query

    def shown_schema(self) -> Schema:
        """For a person or a client, who also reads the files' notices."""
        schema = self.schema()
        if not any(table.examples for table in schema.tables):
            return schema
        tables = (replace(table, notices=tuple(self._notices(table)), examples=()) for table in schema.tables)
        return replace(schema, tables=tuple(tables))

    def _notices(self, table: Table) -> list[str]:
        """A file's notices, without the masked values that they quote."""
        if not self.policy.mask:
            return list(table.notices)
        masked = self.masked_columns(table) if table.examples else ()
        texts = list(map(scrub_text, table.notices))
        for value in sorted((value for column, value in table.examples if column in masked), key=len, reverse=True):
            texts = [text.replace(value, MASK) for text in texts]
        return texts

    def hides_part_of(self, text: str) -> bool:
        """Whether the text holds personal data, other than values that are stored in an unmasked column."""
        return self.policy.mask and not all(self._is_unmasked(value) for value in personal_values(text))

    def whole_schema(self) -> Schema:
        return self.profiles.schema

    def _is_unmasked(self, value: str) -> bool:
        for table in self.schema().tables if self.policy.unmask_columns else ():
            for name in self.policy.never_masked(table):
                dialect = self.schema().sql_dialect
                test = f"lower({dialect.as_text(dialect.quote_name(name))}) = lower({dialect.quoted(value)})"
                with suppress(TooManyBytesError):
                    if self.run(
                        f"SELECT 1 FROM {table.sql_name} WHERE {test} LIMIT 1", Cancellation(), unasked=True
                    ).rows:
                        return True
        return False

    def close(self) -> None:
        self.source.close()

    @property
    def _seen(self) -> _Seen:
        if self._current is None:
            self.refresh()
        assert self._current is not None
        return self._current


def _no_tenant(table: Table) -> AnswerWarning:
    cause = f"Row security picks the rows of {table.sql_name} by {table.unset_setting}, which is not set"
    step = "Choose a tenant with --tenant." if table.unset_setting == TENANT_SETTING else "Set it for the login."
    return AnswerWarning("no_tenant", f"{cause}, so some or all of them are hidden. {step}")
