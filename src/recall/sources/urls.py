"""A server's URL, and how to talk about it without its password."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from recall.core.errors import RecallError
from recall.drivers.url_options import read_options


@dataclass(frozen=True)
class UrlContext:
    """What an adapter may need besides the URL."""

    environment: Mapping[str, str] = field(repr=False)
    most_bytes: int
    """For reading the catalog, where that is billed."""
    portable: Callable[[Path], str]
    """A path as it is written in the name under which notes are kept."""


@dataclass(frozen=True)
class ServerUrl:
    engine: str
    host: str
    port: int
    user: str
    path: tuple[str, ...]
    password: str = field(repr=False)
    options: Mapping[str, str] = field(repr=False)
    warnings: tuple[str, ...] = ()

    @classmethod
    def parse(cls, url: str, engine: str, default_port: int, known_options: tuple[str, ...]) -> "ServerUrl":
        hint = (
            f"Write it as {engine}://user:password@host:{default_port}/name, "
            "with any @ / ? # % in the password percent-encoded."
        )
        try:
            parts = urlsplit(url[len("jdbc:") :] if url.lower().startswith("jdbc:") else url)
            port = parts.port or default_port
        except ValueError:
            raise RecallError("bad_database", "The database URL's host or port could not be read.", hint) from None
        if "@" in parts.path + parts.fragment:
            raise RecallError("bad_database", "The database URL's host or port could not be read.", hint)
        options = read_options(parts.query, (*known_options, "user", "password"))
        given = dict(options.known)
        path = tuple(unquote(part) for part in parts.path.split("/") if part)
        user = given.pop("user", None) or unquote(parts.username or "")
        password = given.pop("password", None) or unquote(parts.password or "")
        return cls(engine, parts.hostname or "localhost", port, user, path, password, given, options.warnings)

    def __str__(self) -> str:
        return f"{self.engine}://{self.host.replace('127.0.0.1', 'localhost')}:{self.port}/{'/'.join(self.path)}"

    def unreachable(self, reason: str) -> RecallError:
        hint = "Check that the server is running, and the URL's host, port, user, password and database."
        return RecallError("connection_failed", f"Could not reach {self}: {reason.rstrip('.')}.", hint)
