"""Makes, revokes and recognises the keys that a server asks for."""

import hashlib
import secrets
from collections.abc import Mapping

from recall.core.access import NAME_RULE, Caller, Key, Role, is_name
from recall.core.errors import RecallError
from recall.stores.store import SqlStore

ADMIN_VARIABLE, METRICS_VARIABLE = "APP_API_KEY", "METRICS_KEY"


class Keys:
    def __init__(self, store: SqlStore, environment: Mapping[str, str]) -> None:
        self._store = store
        given = {name: environment.get(name, "").strip() for name in (ADMIN_VARIABLE, METRICS_VARIABLE)}
        self._given = {name: _digest(secret) for name, secret in given.items() if secret}

    def create(self, name: str, role: Role, tenant: str) -> tuple[str, Key]:
        """The key itself is given here, and never again. Raises `bad_key`."""
        if not is_name(name) or name in (ADMIN_VARIABLE, METRICS_VARIABLE):
            raise RecallError("bad_key", f"{name[:80]!r} cannot be a key's name.", f"Use {NAME_RULE}")
        secret, key = f"rk_{secrets.token_urlsafe(32)}", Key(name, role, tenant)
        with self._store.transaction():
            if any(other.tenant == tenant for other in self._live(name)):
                hint = "Choose another name. To replace that key, revoke it first."
                raise RecallError("bad_key", f"There is already a key named {name}.", hint)
            self._store.add_key(key, _digest(secret))
        return secret, key

    def revoke(self, name: str, tenant: str, *, erase: bool = False) -> Key:
        """The tenant is only needed where several have a key of this name. Raises `bad_key`.

        What a person left can still be erased after their key has been revoked.
        """
        ended = {key.tenant: key for key in self._store.all_keys() if key.name == name and erase}
        named = list((ended | {key.tenant: key for key in self._live(name)}).values())
        meant = [key for key in named if key.tenant == tenant] or ([] if tenant else named)
        if not meant:
            raise RecallError("bad_key", f"There is no key in use named {name[:80]}.", "`recall keys list` shows them.")
        if len(meant) > 1:
            tenants = ", ".join(key.tenant for key in meant)
            raise RecallError("bad_key", f"Several tenants have a key named {name}: {tenants}.", "Give --tenant.")
        if not meant[0].revoked_at:
            self._store.revoke_key(meant[0])
        if erase:
            self._store.seen_by(meant[0].caller).erase_person()
            self._store.scrub_files()
        return meant[0]

    def are_needed(self) -> bool:
        """Revoking the last key does not open the server."""
        return ADMIN_VARIABLE in self._given or self._store.has_had_keys()

    def caller(self, secret: str, *, for_metrics: bool = False) -> Caller | None:
        """The store is asked every time, so that a revocation holds on every replica at once."""
        if secrets.compare_digest(digest := _digest(secret), self._given.get(ADMIN_VARIABLE, "")):
            return Caller(ADMIN_VARIABLE, person=ADMIN_VARIABLE)
        if for_metrics and secrets.compare_digest(digest, self._given.get(METRICS_VARIABLE, "")):
            return Caller(METRICS_VARIABLE, "reader", person=METRICS_VARIABLE)
        return key.caller if (key := self._store.key(digest)) else None

    def _live(self, name: str) -> list[Key]:
        return [key for key in self._store.all_keys() if key.name == name and not key.revoked_at]


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
