"""The database that each tenant reads. Each has its own samples, value index and probes."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from recall.app.configuration import Configuration
from recall.app.locations import Location, is_postgres, locate
from recall.app.settings import Settings, Tenant
from recall.core.errors import RecallError
from recall.core.queries import Limits
from recall.core.schema import Schema
from recall.database.guarded import Database
from recall.semantic.catalog import Catalog
from recall.sql.guard import Policy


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


class Databases:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._settings = settings = configuration.settings
        self._lock = threading.Lock()
        self._main = locate(settings.db, configuration) if settings.db else None
        self._attached = {"": self._attach(self._main, settings.db or "") if self._main else None}

    def of(self, tenant: str) -> Attached | None:
        with self._lock:
            if tenant not in self._attached:
                self._attached[tenant] = self._for_tenant(tenant)
            return self._attached[tenant]

    def close(self) -> None:
        for attached in filter(None, self._attached.values()):
            attached.database.close()

    def _for_tenant(self, name: str) -> Attached | None:
        tenant = (self._settings.tenants or {}).get(name, Tenant())
        location = locate(tenant.db, self._configuration) if tenant.db else self._main
        if location is None:
            return None
        db, source = tenant.db or self._settings.db or "", location.source
        if is_withheld(name, self._settings):
            source = _Withheld(name)
        elif isinstance(db, str) and is_postgres(db):
            from recall.sources.postgres import PostgresSource
            from recall.sources.postgres_isolation import Tenancy

            assert isinstance(source, PostgresSource)
            others = (each.db for other, each in (self._settings.tenants or {}).items() if other != name and each.db)
            is_near = any(is_postgres(url) and locate(url, self._configuration).name == location.name for url in others)
            source = source.for_tenant(Tenancy(None, is_near) if tenant.db else Tenancy(tenant.id or name))
        # All tenants' databases go by the main one's name, so that a shared note is about each of them.
        return self._attach(Location(source, (self._main or location).name), db)

    def _attach(self, location: Location, db: str | Sequence[str]) -> Attached:
        settings = self._settings
        policy = Policy(
            allow_functions=settings.allow_functions,
            allow_tables=settings.allow_tables,
            deny_tables=settings.deny_tables,
            mask=settings.mask,
            mask_columns=settings.mask_columns,
            unmask_columns=settings.unmask_columns,
        )
        database = Database(location.source, policy, limits_of(settings))
        return Attached(database, db, settings.source_name or location.name)


def is_withheld(name: str, settings: Settings) -> bool:
    """Whether the tenant gets no rows. Where some have logins, a misspelt name must not fall back on the main one."""
    listed = settings.tenants or {}
    if name in listed and listed[name].db:
        return False
    is_stranger = name not in listed and any(tenant.db for tenant in listed.values())
    return is_stranger or not (isinstance(settings.db, str) and is_postgres(settings.db))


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
        settings.max_rows, settings.timeout, settings.max_cost, settings.time_zone or "", settings.max_bytes_billed
    )
