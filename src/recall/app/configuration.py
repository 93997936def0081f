"""Gathers the settings from arguments, the environment, .env and recall.toml, in that order of precedence."""

import io
import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from recall.app.roots import find_root, main_checkout
from recall.app.settings import MOST_DATABASES, OF_A_DATABASE, Settings, Tenant
from recall.core.access import NAME_RULE, is_name
from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.importers.text import read_text

_FIELDS = {setting.name: setting for setting in fields(Settings)}
_USUAL_VARIABLES = {"DATABASE_URL": "db", "PORT": "port", "REDIS_URL": "redis_url"}
_WHAT_TO_OPEN = {"db", "databases"}
_LEVELS = {name: name for name in _FIELDS["log_level"].metadata["choices"]} | {"warn": "warning", "critical": "error"}
# As a provider's page offers it: in quotes, as a line of .env, or as a command.
_PASTED_URL = re.compile(r"""(?:(?:export )?[A-Z_]+ ?= ?|psql )?(["']?)(?P<url>[\w+:]+://.*?)\1""")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    environment: Mapping[str, str] = field(repr=False)
    """The process's variables over those in .env."""
    root: Path | None
    """The project's folder, if the working directory is inside one."""
    here: Path
    home: Path
    warnings: list[str]
    without_database_url: Settings | None = field(default=None, repr=False)
    """The settings as they would be without that variable, if the database comes from it."""
    described: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    """The databases in recall.toml, whose own settings hold even where a flag or a variable says what to open."""

    @property
    def cache(self) -> Path:
        import platformdirs

        return user_path(self.settings.cache_dir or platformdirs.user_cache_path("recall")).absolute()


def configure(arguments: Mapping[str, Any], here: Path | None = None) -> Configuration:
    """An argument that is None is not set. Raises `bad_settings`, naming where the value came from.

    Parsers are imported only for the files that are there, since a coding agent's hook waits for this at every edit.
    """
    here = here or Path.cwd()
    root = find_root(here)
    environment = _read_dotenv(root or here) | _read_dotenv(here) | os.environ
    values = _read_toml(root / "recall.toml") if root else {}
    if not (values.get("db") or values.get("databases")) and any(
        environment.get(name) for name in ("PGDATABASE", "PGHOST", "PGSERVICE")
    ):
        values["db"] = "postgresql://"
    own_db, described = values.get("db"), values.get("databases", {})
    variables = _USUAL_VARIABLES | {f"RECALL_{name.upper()}": name for name in _FIELDS}
    # Other programs set this too, and to levels of their own.
    if (level := environment.get("LOG_LEVEL", "").strip().lower()) in _LEVELS:
        values["log_level"] = _LEVELS[level]
    given = {variable: name for variable, name in variables.items() if environment.get(variable, "").strip()}
    if values.get("databases") or "databases" in given.values():
        given.pop("DATABASE_URL", None)
    values = _over(values, {name: _checked(name, environment[variable], variable) for variable, name in given.items()})
    arguments = {_setting_for(name, value): value for name, value in arguments.items() if value is not None}
    values = _over(values, {name: _checked(name, value, "the arguments") for name, value in arguments.items()})

    settings = Settings(**values)
    home = user_path(settings.home or _default_home(root, settings)).absolute()
    strays = (name for name in environment if name.startswith("RECALL_") and name not in variables)
    typos = [(name, meant) for name in strays if (meant := _closest(name, variables, 0.9))]
    warnings = [f"{name} is not a setting. Did you mean {meant}?" for name, meant in typos]
    is_named = "db" in arguments or "RECALL_DB" in given or settings.databases
    is_borrowed = not is_named and environment.get("DATABASE_URL", "").strip()
    otherwise = replace(settings, db=own_db) if is_borrowed else None
    return Configuration(settings, environment, root, here, home, warnings, otherwise, described)


def _over(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """`db` and `databases` take each other's place."""
    if later.keys() >= _WHAT_TO_OPEN:
        raise RecallError("bad_settings", "Both db and databases are set.", "Give that one a name among the others.")
    return {
        name: value for name, value in earlier.items() if not (name in _WHAT_TO_OPEN and _WHAT_TO_OPEN & later.keys())
    } | dict(later)


def _setting_for(name: str, value: Any) -> str:
    return "databases" if name == "db" and isinstance(value, Mapping) else name


def _default_home(root: Path | None, settings: Settings) -> Path:
    if root:  # Notes that travel by git belong to a worktree's own branch.
        return (root if settings.team_folder else main_checkout(root)) / ".recall"
    import platformdirs

    return platformdirs.user_data_path("recall")


def _closest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    import difflib

    return next(iter(difflib.get_close_matches(name, known, 1, cutoff)), "")


def _read_file(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except RecallError as error:
        raise RecallError("bad_settings", error.message, error.hint) from error


def _read_dotenv(folder: Path) -> dict[str, str]:
    if not (text := _read_file(folder / ".env")):
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(text))
    return {name: value for name, value in values.items() if value is not None}


def _read_toml(path: Path) -> dict[str, Any]:
    if not (text := _read_file(path)):
        return {}
    import tomllib

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Write each setting as name = value, with text in straight quotes and a Windows path in 'single quotes'."
        raise RecallError("bad_settings", f"{path} is not valid TOML: {error}.", hint) from None
    named = {_spelled(key): value for key, value in table.items()}
    values = _over({}, {name: _checked(name, value, str(path)) for name, value in named.items()})

    # A path in the file means the same from every folder of the project.
    def placed(text: str) -> str:
        is_path = text and text not in ("demo", "f1") and not re.search("://|=|^(?:jdbc|file|sqlite):", text)
        return str(path.parent / user_path(text)) if is_path else text

    for own in (values, *values.get("databases", {}).values()):
        for name in own.keys() & {"db", "home", "cache_dir"}:
            own[name] = placed(own[name]) if isinstance(own[name], str) else tuple(map(placed, own[name]))
    for name, tenant in values.get("tenants", {}).items():
        values["tenants"][name] = replace(tenant, db=tenant.db and placed(tenant.db))
    return values


def checked_setting(name: str, value: Any) -> Any:
    """For one that is given while Recall runs. Raises `bad_settings`."""
    return _checked(name, value, "the request")


def _checked(name: str, value: Any, origin: str) -> Any:
    if name not in _FIELDS:
        close = _closest(name, _FIELDS)
        hint = f"Did you mean {close}?" if close else "`recall ask --help` lists the settings."
        raise RecallError("bad_settings", f"{name}, in {origin}, is not a setting.", hint)
    try:
        return _databases(value, origin) if name == "databases" else _converted(_FIELDS[name], value)
    except ValueError as error:
        # The value is left out, since it may be a URL with a password.
        hint = f"Correct it or leave it out. It is {_FIELDS[name].metadata['description']}."
        raise RecallError("bad_settings", f"The setting {name}, in {origin}, must be {error}.", hint) from None


def _converted(setting: Field[Any], value: Any) -> Any:
    """Raises ValueError with what was expected."""
    kind: type = type(setting.default)
    if setting.name == "tenants":
        return _tenants(value)
    if setting.name == "tenant" and not is_name(value := str(value).strip()):
        raise ValueError(NAME_RULE)
    if kind is bool:
        if (flag := _BOOLEANS.get(str(value).strip().lower())) is None:
            raise ValueError("true or false")
        return flag
    if kind in (int, float):
        return _number(kind, value, setting.metadata["most"] or math.inf)
    if setting.name == "db" and isinstance(value, list | tuple) and value:
        several = tuple(_converted(setting, each) for each in value if not isinstance(each, list | tuple))
        return several[0] if len(several) == 1 else several
    if kind is tuple:
        items = value.split(",") if isinstance(value, str) else value
        if not isinstance(items, list | tuple | set) or not all(isinstance(item, str) for item in items):
            raise ValueError("a list of names")
        return tuple(item.strip() for item in items if item.strip())
    if not isinstance(value, str | os.PathLike) or "\0" in (text := os.fspath(value).strip()):
        raise ValueError("text")
    if (choices := setting.metadata.get("choices")) and (text := text.lower()) not in choices:
        raise ValueError(" or ".join(choices))
    _check_name(setting.name, text)
    pasted = _PASTED_URL.fullmatch(text) if setting.name in ("db", "store") else None
    return pasted["url"] if pasted else text


def _check_name(setting: str, text: str) -> None:
    if setting == "time_zone":
        try:
            ZoneInfo(text)
        except (KeyError, ValueError, OSError):
            raise ValueError("the name of a time zone, such as Europe/Paris or UTC") from None
    if setting == "encoding":
        try:
            "a".encode(text)
        except (LookupError, UnicodeError):
            raise ValueError("the name of an encoding") from None


def _spelled(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


def _databases(value: Any, origin: str) -> dict[str, dict[str, Any]]:
    """Each one's own settings, and its description."""
    import json

    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    if not (isinstance(value, Mapping) and 0 < len(value) <= MOST_DATABASES and all(map(is_name, value))):
        raise ValueError(f"1 to {MOST_DATABASES} databases, whose names are each {NAME_RULE}")
    if len({name.lower() for name in value}) < len(value):
        raise ValueError("databases whose names differ by more than their letter case")
    databases = {}
    for name, given in value.items():
        own = {_spelled(key): each for key, each in given.items()} if isinstance(given, Mapping) else {"db": given}
        own = {"db" if key == "url" else key: each for key, each in own.items()}
        description = str(own.pop("description", ""))
        if (strays := sorted(own.keys() - set(OF_A_DATABASE))) or not own.get("db"):
            fault = f"has {strays[0][:60]}, which is no setting of one database" if strays else "has no db"
            hint = f"A database may have a description, and {', '.join(OF_A_DATABASE)}."
            raise RecallError("bad_settings", f"The database {name}, in {origin}, {fault}.", hint)
        checked = {key: _checked(key, each, f"the database {name}") for key, each in own.items()}
        databases[name] = checked | ({"description": description} if description else {})
    return databases


def _tenants(value: Any) -> dict[str, Tenant]:
    import json

    try:
        tables = json.loads(value) if isinstance(value, str) else value
        tenants = {
            name: Tenant(
                **{key: os.fspath(str(given) if type(given) is int else given) for key, given in table.items()}
            )
            for name, table in tables.items()
        }
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError("a table for each tenant, with only db or id in it") from None
    if not all(map(is_name, tenants)):
        raise ValueError(f"tables whose names are each {NAME_RULE}")
    return tenants


def _number(kind: type, value: Any, most: float) -> Any:
    try:
        number = kind(str(value))
    except ValueError:
        number = 0
    if not 0 < number <= most:
        limit = f" and at most {most:,}" if most < math.inf else ""
        raise ValueError(f"a {'whole ' if kind is int else ''}number above 0{limit}")
    return number
