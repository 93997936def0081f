"""What must hold before a server takes its first request."""

from recall.app.keys import ADMIN_VARIABLE
from recall.app.workspace import Workspace
from recall.core.access import Caller
from recall.core.errors import RecallError
from recall.stores.replicas import ReplicaState

_SHORTEST_KEY = 20


def prepare_to_serve(workspace: Workspace) -> None:
    """Raises `not_isolated` if a tenant's login would show it other tenants' rows."""
    workspace.connections.restore()
    wiring = workspace.wiring
    settings, environment = wiring.configuration.settings, wiring.configuration.environment
    wiring.replicas = ReplicaState(settings.redis_url)
    if 0 < len(environment.get(ADMIN_VARIABLE, "").strip()) < _SHORTEST_KEY:
        wiring.operator.warn(f"{ADMIN_VARIABLE} is short enough to guess. Make one with `openssl rand -hex 32`.")
    tenants = {*(settings.tenants or ()), *(key.tenant for key in wiring.store.all_keys() if not key.revoked_at)} - {""}
    with_logins = {name for name, tenant in (settings.tenants or {}).items() if tenant.db}
    withheld = {name for name in tenants if all(wiring.databases.is_withheld(name, each) for each in wiring.names)}
    # Those who share the main login stand or fall together.
    for tenant in sorted({*with_logins, *withheld, *sorted(tenants - with_logins - withheld)[:1]}):
        for each in wiring.acting_as(Caller(tenant=tenant)).each():
            try:
                each.catch_up()
            except RecallError as error:
                # A database that is down is checked when it is back, before any query runs on it.
                if error.code != "connection_failed" and tenant not in withheld:
                    raise RecallError(error.code, f"For the tenant {tenant}: {error.message}", error.hint) from error
                wiring.operator.warn(str(error))


def warm_up(workspace: Workspace) -> None:
    """So that the first question is as quick as the rest, and a database that is down is heard of now."""
    try:
        if workspace.wiring.optional_database:
            workspace.context("What is there?")
    except RecallError as error:
        workspace.wiring.operator.warn(str(error))
