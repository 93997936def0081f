"""Reads a Snowflake URL, and signs in as Snowflake's own tools do."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import snowflake.connector
from snowflake.connector.config_manager import CONFIG_MANAGER
from snowflake.connector.errors import Error

from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.sources.urls import ServerUrl

_SECRETS = ("password", "token", "private_key", "private_key_password", "passcode")
_OPTIONS = ("account", "warehouse", "role", "authenticator", "private_key_file", "connection_name", "protocol")
_VARIABLES = {"password": "SNOWFLAKE_PASSWORD", "private_key_password": "PRIVATE_KEY_PASSPHRASE"}
_SESSION = {
    "QUERY_TAG": "recall",
    "CLIENT_TELEMETRY_ENABLED": False,
    "CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False,
    # A query whose client has died would else run on, and be billed.
    "ABORT_DETACHED_QUERY": True,
    # The guard and Snowflake must agree on what a name stands for.
    "QUOTED_IDENTIFIERS_IGNORE_CASE": False,
    "SEARCH_PATH": "$current, $public",
}
_LOGIN_SECONDS = 20
_HINT = "Check the account, the user, the key or password, the role and the database."


@dataclass(frozen=True)
class SnowflakeAddress:
    name: str
    arguments: Mapping[str, Any] = field(repr=False)
    warnings: tuple[str, ...]

    @classmethod
    def parse(cls, url: str, environment: Mapping[str, str]) -> "SnowflakeAddress":
        server = ServerUrl.parse(url, "snowflake", 0, (*_OPTIONS, *_SECRETS, "private_key_file_pwd"))
        given: dict[str, Any] = {**server.options, "user": server.user, "password": server.password}
        given |= dict(zip(("database", "schema"), server.path, strict=False))
        if re.match(r"[\w+:]+://(?:[/?]|$)", url):
            given.setdefault("connection_name", environment.get("SNOWFLAKE_DEFAULT_CONNECTION_NAME") or _default_name())
            place = given["connection_name"]
        else:
            place = given.setdefault("account", server.host.partition(".snowflakecomputing.")[0]).lower()
            if server.port or ".snowflakecomputing." in server.host:
                given |= {"host": server.host, "port": server.port}
            if not server.path:
                hint = "Write it as snowflake://USER@ACCOUNT/DATABASE/SCHEMA?warehouse=NAME."
                raise RecallError("bad_database", "The Snowflake URL names no database.", hint)
        if has_key := given.get("private_key_file") or given.get("private_key"):
            given.setdefault("authenticator", "SNOWFLAKE_JWT")
        if path := given.get("private_key_file"):
            given["private_key_file"] = str(user_path(path))
        given.setdefault("private_key_password", given.pop("private_key_file_pwd", None))
        secret = "private_key_password" if has_key or "connection_name" in given else "password"
        given[secret] = given.get(secret) or environment.get(_VARIABLES[secret])
        name = "/".join([f"snowflake://{place}", *(part.lower() for part in server.path)])
        return cls(name, {key: value for key, value in given.items() if value}, server.warnings)

    def connect(self) -> Any:
        # The driver would else ask the clouds' metadata addresses where it is running.
        os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
        is_interactive = self.arguments.get("authenticator", "").lower() == "externalbrowser"
        try:
            return snowflake.connector.connect(
                **self.arguments,
                application="recall",
                session_parameters=dict(_SESSION),
                login_timeout=120 if is_interactive or "connection_name" in self.arguments else _LOGIN_SECONDS,
                retry_max_attempts=2,
                client_session_keep_alive=True,
                enable_server_session_keep_alive_auto_detection=False,
            )
        except (Error, OSError, ValueError) as error:
            raise self.unreachable(error) from None

    def unreachable(self, error: Exception) -> RecallError:
        # Further lines may quote a file that holds passwords.
        reason = str(error).partition("\n")[0]
        for secret in filter(None, map(self.arguments.get, _SECRETS)):
            reason = reason.replace(secret, "***")
        return RecallError("connection_failed", f"Could not reach {self.name}: {reason[:300].rstrip('.')}.", _HINT)


def _default_name() -> str:
    try:
        return str(CONFIG_MANAGER["default_connection_name"])
    except Error:
        hint = "Check its syntax, and that only you may read it."
        raise RecallError("bad_database", "Snowflake's config.toml or connections.toml cannot be read.", hint) from None
