"""Gathers the settings from arguments, the environment, .env and recall.toml, in that order of precedence."""

import difflib
import io
import math
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

import platformdirs
from dotenv import dotenv_values

from recall.app.settings import Settings
from recall.core.errors import RecallError
from recall.importers.text import read_text

_FIELDS = {setting.name: setting for setting in fields(Settings)}
_ROOT_MARKS = ("recall.toml", ".recall", ".git")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_EMBEDDERS = ("local", "none")


@dataclass(frozen=True)
class Configuration:
    settings: Settings
    environment: Mapping[str, str] = field(repr=False)
    """The process's variables over those in .env."""
    root: Path | None
    """The project's folder, if the working directory is inside one."""
    home: Path
    cache: Path
    warnings: list[str]


def configure(arguments: Mapping[str, Any]) -> Configuration:
    """An argument that is None is not set. Raises `bad_settings`, naming where the value came from."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if any((folder / m).exists() for m in _ROOT_MARKS)), None)
    environment = _read_dotenv(root or here) | _read_dotenv(here) | os.environ
    values = _read_toml(root / "recall.toml") if root else {}
    if not values.get("db") and any(environment.get(name) for name in ("PGDATABASE", "PGHOST", "PGSERVICE")):
        values["db"] = "postgresql://"
    variables = {"DATABASE_URL": "db"} | {f"RECALL_{name.upper()}": name for name in _FIELDS}
    for variable, name in variables.items():
        if environment.get(variable, "").strip():
            values[name] = _checked(name, environment[variable], variable)
    values |= {name: _checked(name, value, "the arguments") for name, value in arguments.items() if value is not None}

    settings = Settings(**values)
    default_home = root / ".recall" if root else platformdirs.user_data_path("recall")
    home = Path(settings.home or default_home).expanduser().absolute()
    cache = Path(settings.cache_dir or platformdirs.user_cache_path("recall")).expanduser().absolute()
    strays = (name for name in environment if name.startswith("RECALL_") and name not in variables)
    typos = [(name, close[0]) for name in strays if (close := difflib.get_close_matches(name, variables, 1, 0.9))]
    warnings = [f"{name} is not a setting. Did you mean {meant}?" for name, meant in typos]
    return Configuration(settings, environment, root, home, cache, warnings)


def _read_file(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except RecallError as error:
        raise RecallError("bad_settings", error.message, error.hint) from error


def _read_dotenv(folder: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(_read_file(folder / ".env")))
    return {name: value for name, value in values.items() if value is not None}


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(_read_file(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Write each setting as name = value, with text in straight quotes and a Windows path in 'single quotes'."
        raise RecallError("bad_settings", f"{path} is not valid TOML: {error}.", hint) from None
    values = {
        (name := key.strip().lower().replace("-", "_")): _checked(name, value, str(path))
        for key, value in table.items()
    }
    # A path in the file means the same from every folder of the project.
    for name in ("db", "home", "cache_dir"):
        if values.get(name) and values[name] != "demo" and not re.search("://|=", values[name]):
            values[name] = str(path.parent / Path(values[name]).expanduser())
    return values


def _checked(name: str, value: Any, origin: str) -> Any:
    if name not in _FIELDS:
        close = difflib.get_close_matches(name, _FIELDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`recall ask --help` lists the settings."
        raise RecallError("bad_settings", f"{name}, in {origin}, is not a setting.", hint)
    try:
        return _converted(_FIELDS[name], value)
    except ValueError as error:
        # The value is left out, since it may be a URL with a password.
        hint = f"Correct it or leave it out. It is {_FIELDS[name].metadata['description']}."
        raise RecallError("bad_settings", f"The setting {name}, in {origin}, must be {error}.", hint) from None


def _converted(setting: Field[Any], value: Any) -> Any:
    """Raises ValueError with what was expected."""
    kind: type = type(setting.default)
    if kind is bool:
        if (flag := _BOOLEANS.get(str(value).strip().lower())) is None:
            raise ValueError("true or false")
        return flag
    if kind in (int, float):
        return _number(kind, value, setting.metadata["most"] or math.inf)
    if kind is tuple:
        items = value.split(",") if isinstance(value, str) else value
        if not isinstance(items, list | tuple | set) or not all(isinstance(item, str) for item in items):
            raise ValueError("a list of names")
        return tuple(item.strip() for item in items if item.strip())
    if not isinstance(value, str | os.PathLike) or "\0" in (text := os.fspath(value).strip()):
        raise ValueError("text")
    if setting.name == "embedder" and text not in _EMBEDDERS:
        raise ValueError(" or ".join(_EMBEDDERS))
    return text


def _number(kind: type, value: Any, most: float) -> Any:
    try:
        number = kind(str(value))
    except ValueError:
        number = 0
    if not 0 < number <= most:
        limit = f" and at most {most:,}" if most < math.inf else ""
        raise ValueError(f"a {'whole ' if kind is int else ''}number above 0{limit}")
    return number
