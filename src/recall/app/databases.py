"""The databases that each tenant reads. Each has its own samples, value index and probes."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from recall.app.configuration import Configuration
from recall.app.locations import Location, address_of, is_postgres, locate, locate_when_there
from recall.app.settings import Settings, Tenant
from recall.core.errors import RecallError
from recall.core.queries import Limits, Result
from recall.core.schema import Schema
from recall.database.guarded import Database
from recall.semantic.catalog import Catalog
from recall.sql.guard import Policy

# To these a database's own entries are added. Its other settings replace the common ones.
_PROTECTING = ("mask_columns", "deny_tables")
_RETRY_SECONDS = 1


@dataclass
class Attached:
    database: Database
    db: str | Sequence[str]
    source: str
    """The name under which its notes are kept."""
    seen_schema: Schema | None = None
    seen_catalog: Catalog | None = None
    """With `seen_schema`, what the memory was last brought in line with."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    _failure: RecallError | None = None
    _retry: threading.Thread | None = None

    def failure_of(self, reach: Callable[[], None]) -> RecallError | None:
        """One that was down last time is waited for only briefly, so that its timeouts hold up no other's question."""

        def attempt() -> None:
            try:
                reach()
                self._failure = None
            except RecallError as error:
                self._failure = error

        if self._failure is None:
            attempt()
        elif not (self._retry and self._retry.is_alive()):
            self._retry = retry = threading.Thread(target=attempt, daemon=True)
            retry.start()
            retry.join(_RETRY_SECONDS)
        return self._failure


class Databases:
    def __init__(self, configuration: Configuration) -> None:
        self._settings = settings = configuration.settings
        self.own: Mapping[str, Mapping[str, Any]] = {
            name: _as_described(name, own.get("db") or settings.db, configuration) | dict(own)
            for name, own in (settings.databases or {"": {}}).items()
        }
        """What the settings say of each alone, by its name. A single database may have no name."""
        self._configurations = {name: replace(configuration, settings=self._settings_of(name)) for name in self.own}
        self._lock = threading.Lock()
        self._main = {name: _located(name, each) for name, each in self._configurations.items()}
        self._attached = {
            ("", name): self._attach(name, location, self._configurations[name].settings.db or "") if location else None
            for name, location in self._main.items()
        }
        names: dict[str, str] = {}
        for (_, name), attached in self._attached.items():
            # Notes and chats know a database by its source, and must not take one's masks for another's.
            if attached and (other := names.setdefault(attached.source, name)) != name:
                message = f"The databases {other} and {name} are the same one."
                raise RecallError("bad_settings", message, "Leave one out, or give one a source_name of its own.")

    def of(self, tenant: str, name: str) -> Attached | None:
        with self._lock:
            if (tenant, name) not in self._attached:
                self._attached[tenant, name] = self._for_tenant(tenant, name)
            return self._attached[tenant, name]

    def settings(self, name: str) -> Settings:
        return self._configurations[name].settings

    def joined(self, results: Mapping[str, Result]) -> Database:
        """Their rows are masked already."""
        from recall.sources.duckdb import DuckDBSource
        from recall.sources.joined import ResultTables

        return Database(
            DuckDBSource(ResultTables(results)), Policy(mask=False), limits_of(self._settings), is_joined=True
        )

    def close(self) -> None:
        for attached in filter(None, self._attached.values()):
            attached.database.close()

    def _settings_of(self, name: str) -> Settings:
        common, own = self._settings, {key: value for key, value in self.own[name].items() if key != "description"}
        own |= {key: (*getattr(common, key), *own.get(key, ())) for key in _PROTECTING}
        if name != next(iter(self.own)):  # A tenant's own login, and a name for the notes, are the first one's.
            own.setdefault("source_name", None)
            own["tenants"] = {tenant: replace(each, db=None) for tenant, each in (common.tenants or {}).items()}
        return replace(common, **own)

    def _for_tenant(self, tenant_name: str, name: str) -> Attached | None:
        configuration, main = self._configurations[name], self._main[name]
        tenants = configuration.settings.tenants or {}
        tenant = tenants.get(tenant_name, Tenant())
        location = locate(tenant.db, configuration) if tenant.db else main
        if location is None:
            return None
        db, source = tenant.db or configuration.settings.db or "", location.source
        if self.is_withheld(tenant_name, name):
            source = _Withheld(tenant_name)
        elif isinstance(db, str) and is_postgres(db):
            from recall.sources.postgres import PostgresSource
            from recall.sources.postgres_isolation import Tenancy

            assert isinstance(source, PostgresSource)
            others = (each.db for other, each in tenants.items() if other != tenant_name and each.db)
            is_near = any(is_postgres(url) and locate(url, configuration).name == location.name for url in others)
            source = source.for_tenant(Tenancy(None, is_near) if tenant.db else Tenancy(tenant.id or tenant_name))
        # All tenants' databases go by the main one's name, so that a shared note is about each of them.
        return self._attach(name, Location(source, (main or location).name), db)

    def is_withheld(self, tenant: str, name: str) -> bool:
        """Whether the tenant gets no rows. Where some have logins, a misspelt name must not get the main one."""
        settings, listed = self.settings(name), self._settings.tenants or {}
        if (settings.tenants or {}).get(tenant, Tenant()).db:
            return False
        is_stranger = tenant not in listed and any(each.db for each in listed.values())
        return is_stranger or not (isinstance(settings.db, str) and is_postgres(settings.db))

    def _attach(self, name: str, location: Location, db: str | Sequence[str]) -> Attached:
        settings = self.settings(name)
        policy = Policy(
            allow_functions=settings.allow_functions,
            allow_tables=settings.allow_tables,
            deny_tables=settings.deny_tables,
            mask=settings.mask,
            mask_columns=settings.mask_columns,
            unmask_columns=settings.unmask_columns,
        )
        database = Database(location.source, policy, limits_of(settings), name)
        return Attached(database, db, settings.source_name or location.name)


def _as_described(name: str, db: str | Sequence[str] | None, configuration: Configuration) -> dict[str, Any]:
    """What recall.toml says of the database at this address, or else of the one with this name."""
    described = configuration.described
    if not db or not described or described is configuration.settings.databases:
        return {}
    address = address_of(db, configuration)
    same = (own for own in described.values() if address and address_of(own["db"], configuration) == address)
    own = next(same, {key: each for key, each in described.get(name, {}).items() if key != "source_name"})
    return {key: each for key, each in own.items() if key != "db"}


def _located(name: str, configuration: Configuration) -> Location | None:
    db, among_several = configuration.settings.db, len(configuration.settings.databases or ()) > 1
    try:
        return (locate_when_there if among_several else locate)(db, configuration) if db else None
    except RecallError as error:
        if not name:
            raise
        raise RecallError(error.code, f"For the database {name}: {error.message}", error.hint) from error


class _Withheld:
    """Stands for a database that would show a tenant everyone's rows."""

    def __init__(self, tenant: str) -> None:
        self._tenant = tenant

    def schema(self, *_: object, **__: object) -> NoReturn:
        message = f"The tenant {self._tenant} has no login of its own, and the main one is not held to its rows."
        raise RecallError("not_isolated", message, f'Add [tenants.{self._tenant}] with db = "URL" to recall.toml.')

    sample = run = schema

    def close(self) -> None:
        pass


def limits_of(settings: Settings) -> Limits:
    return Limits(
        rows=settings.max_rows,
        seconds=settings.timeout,
        cost=settings.max_cost,
        time_zone=settings.time_zone or "",
        bytes=settings.max_bytes_billed,
        result_bytes=settings.max_result_bytes,
        memory=settings.max_query_memory,
    )
