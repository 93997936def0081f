"""The keys that a server accepts, by their hashes."""

from datetime import datetime

from recall.core.access import Key
from recall.core.records import now
from recall.stores.view import View

_FIELDS = "name, role, tenant, created_at, revoked_at"


class StoredKeys(View):
    def add_key(self, key: Key, digest: str) -> None:
        with self.transaction():
            adding = f"INSERT INTO keys (digest, {_FIELDS}) VALUES (:digest, :name, :role, :tenant, :at, NULL)"
            self.engine.execute(adding, **vars(key), digest=digest, at=key.created_at.isoformat())
            self.record("key_created", key.name, {"role": key.role, "tenant": key.tenant})

    def revoke_key(self, key: Key) -> None:
        with self.transaction():
            revoking = "UPDATE keys SET revoked_at = :at WHERE name = :name AND tenant = :tenant AND revoked_at IS NULL"
            self.engine.execute(revoking, name=key.name, tenant=key.tenant, at=now().isoformat())
            self.record("key_revoked", key.name, {"tenant": key.tenant})

    def all_keys(self) -> list[Key]:
        return self._keys("ORDER BY created_at")

    def key(self, digest: str) -> Key | None:
        return next(iter(self._keys("WHERE digest = :digest AND revoked_at IS NULL", digest=digest)), None)

    def has_had_keys(self) -> bool:
        return bool(self.engine.execute("SELECT 1 FROM keys LIMIT 1"))

    def _keys(self, choice: str, **parameters: str) -> list[Key]:
        rows = self.engine.execute(f"SELECT {_FIELDS} FROM keys {choice}", **parameters)
        read = datetime.fromisoformat
        return [Key(name, role, tenant, read(made), ended and read(ended)) for name, role, tenant, made, ended in rows]
