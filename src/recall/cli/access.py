"""`recall keys` and `recall audit`."""

from argparse import Namespace
from contextlib import AbstractContextManager, closing
from datetime import datetime

from recall.app.configuration import configure
from recall.app.keys import Keys
from recall.app.storage import store_of
from recall.cli.output import respond, show, show_json, show_table, show_warnings
from recall.cli.parser import settings_from
from recall.core.access import AuditEntry
from recall.core.jsonable import jsonable
from recall.stores.store import SqlStore


def _store(arguments: Namespace) -> AbstractContextManager[SqlStore]:
    return closing(store_of(configure(settings_from(arguments))))


def create(arguments: Namespace) -> None:
    configuration = configure(settings_from(arguments))
    with closing(store_of(configuration)) as store:
        is_first = not store.has_had_keys()
        secret, key = Keys(store, {}).create(arguments.name, arguments.role, store.caller.tenant)
    show_json({"key": secret} | jsonable(key)) if arguments.json else print(secret)
    listed = configuration.settings.tenants or {}
    if key.tenant and key.tenant not in listed and any(tenant.db for tenant in listed.values()):
        show_warnings([f"The tenants setting has no {key.tenant}, so this key will read no rows."], stderr=True)
    if is_first:
        show("The chats so far go to the first admin who signs in.", "dim", stderr=True)
    show("Keep it now: only its hash is stored. The server asks everyone for a key from here on.", "dim", stderr=True)


def list_(arguments: Namespace) -> None:
    with _store(arguments) as store:
        keys = [key for key in store.all_keys() if store.caller.tenant in ("", key.tenant)]
    if arguments.json:
        show_json({"keys": keys})
    elif keys:
        rows = ([key.name, key.role, key.tenant, _when(key.created_at), _when(key.revoked_at)] for key in keys)
        show_table(["name", "role", "tenant", "created", "revoked"], rows)
    else:
        show("There are no keys. Make one with `recall keys create NAME --role reader`.")


def revoke(arguments: Namespace) -> None:
    with _store(arguments) as store:
        key = Keys(store, {}).revoke(arguments.name, store.caller.tenant, erase=arguments.erase)
    respond(arguments, {"revoked": key.name, "tenant": key.tenant}, f"Revoked {key.name}.")


def audit(arguments: Namespace) -> None:
    with _store(arguments) as store:
        entries = store.audit(min(max(arguments.limit, 0), 2**31), who=arguments.who)
    if arguments.json:
        show_json({"entries": entries})
    elif entries:
        rows = ([_when(entry.at), entry.who, entry.tenant, entry.action, _what(entry)] for entry in reversed(entries))
        show_table(["when", "who", "tenant", "action", "what"], rows, unbroken=[0, 3])
    else:
        show("Nothing has been recorded.")


def _when(time: datetime | None) -> str:
    return time.astimezone().strftime("%Y-%m-%d %H:%M:%S") if time else ""


def _what(entry: AuditEntry) -> str:
    detail = entry.detail
    if "status" in detail:
        return "\n".join(filter(None, [detail.get("question"), *detail["sql"], f"({detail['status']})"]))
    return " ".join(str(part) for part in (entry.subject, *map(detail.get, ("topic", "role", "what", "code"))) if part)
