"""Turns a target of dbt's profiles.yml into the URL or the file that it stands for."""

import base64
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import yaml

from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.importers.text import read_text

_Target = Mapping[str, Any]
_QUOTED = r"""\s*(?:'([^']*)'|"([^"]*)")\s*"""
_VARIABLE = re.compile(rf"\{{\{{\s*env_var\({_QUOTED}(?:,(?:{_QUOTED}|\s*(\w+)\s*))?\)(?:\s*\|\s*\w+)*\s*\}}\}}")


def find_profiles(folders: Sequence[Path], environment: Mapping[str, str]) -> Path:
    """Where dbt looks."""
    named = environment.get("DBT_PROFILES_DIR")
    places = [user_path(named)] if named else [*folders, user_path("~/.dbt")]
    if found := next((place / "profiles.yml" for place in places if (place / "profiles.yml").is_file()), None):
        return found
    raise _unusable("No profiles.yml was found", "Set DBT_PROFILES_DIR to its folder.")


def target_address(
    file: Path, profile: str, target: str, folders: Sequence[Path], environment: Mapping[str, str]
) -> str:
    """With no `profile`, that of the dbt project in one of the folders. With no `target`, the profile's own."""
    fill = partial(_filled, environment=environment)
    profiles = {name: each for name, each in _read(file).items() if isinstance(each, dict) and "outputs" in each}
    project = next((folder for folder in (file.parent, *folders) if (folder / "dbt_project.yml").is_file()), None)
    own = fill(_read(project / "dbt_project.yml").get("profile")) if project and not profile else ""
    chosen = _one_of(profiles, profile or own, "profile", file)
    wanted = target or environment.get("DBT_TARGET") or fill(chosen.get("target"))
    output = _one_of(chosen["outputs"], wanted, "target", file)
    kind = fill(output.get("type"))
    if kind == "duckdb":
        return str((project or file.parent) / user_path(str(fill(output.get("path")) or ":memory:")))
    if not isinstance(kind, str) or kind not in _URLS:
        raise _unusable(f"Recall cannot open a dbt target of the type {kind}", f"It opens duckdb, {', '.join(_URLS)}.")
    return _URLS[kind](_Filling(output, fill))


class _Filling(dict[str, Any]):
    """Fills in only the keys that are asked for, since the others may need variables that only dbt is given."""

    def __init__(self, output: _Target, fill: Callable[[Any], Any]) -> None:
        super().__init__()
        self._output, self._fill = output, fill

    def __missing__(self, key: str) -> Any:
        return self._fill(self._output.get(key))


def _postgres(target: _Target) -> str:
    options = {name: target[name] for name in ("sslmode", "sslcert", "sslkey", "sslrootcert")}
    options |= {"schema": target["search_path"] or target["schema"]}
    options |= {"options": f"-c role={target['role']}"} if target["role"] else {}
    return _url("postgresql", target, [target["dbname"] or target["database"]], options)


def _mysql(target: _Target) -> str:
    return _url("mysql", target, [target["schema"] or target["database"]], {})


def _trino(target: _Target) -> str:
    _require_method(target, ("none", "ldap"))
    options = {"http_scheme": target["http_scheme"], "verify": isinstance(target["cert"], str) and target["cert"]}
    return _url("trino", target, [target["database"] or target["catalog"], target["schema"]], options)


def _clickhouse(target: _Target) -> str:
    options = {name: str(target[name]) for name in ("secure", "verify") if target[name] is not None}
    return _url("clickhouse", target, [target["schema"]], options)


def _snowflake(target: _Target) -> str:
    options = {name: target[name] for name in ("account", "warehouse", "role", "authenticator", "token", "protocol")}
    options |= {"private_key": target["private_key"], "private_key_file": target["private_key_path"]}
    options |= {"private_key_password": target["private_key_passphrase"]}
    return _url("snowflake", target, [target["database"], target["schema"]], options, host=target["account"])


def _bigquery(target: _Target) -> str:
    _require_method(target, ("oauth", "service-account", "service-account-json"))
    if target["impersonate_service_account"]:
        hint = "Sign in with `gcloud auth application-default login --impersonate-service-account`, and use a URL."
        raise _unusable("Recall cannot impersonate the dbt target's service account", hint)
    key = target["keyfile_json"]
    options = {name: target[name] for name in ("location", "maximum_bytes_billed", "api_endpoint")}
    options |= {"billing_project_id": target["execution_project"], "credentials_path": target["keyfile"]}
    options |= {"credentials_base64": key and base64.b64encode((key if type(key) is str else json.dumps(key)).encode())}
    return _url(
        "bigquery",
        target,
        [target["dataset"] or target["schema"]],
        options,
        host=target["project"] or target["database"],
    )


_URLS: Mapping[str, Callable[[_Target], str]] = {
    "postgres": _postgres,
    "mysql": _mysql,
    "mariadb": _mysql,
    "trino": _trino,
    "clickhouse": _clickhouse,
    "bigquery": _bigquery,
    "snowflake": _snowflake,
}


def _url(scheme: str, target: _Target, path: Sequence[Any], options: _Target, host: Any = None) -> str:
    def encoded(value: Any) -> str:
        return quote(str(value or ""), safe="")

    user, password = encoded(target["user"] or target["username"]), encoded(target["password"] or target["pass"])
    login = f"{user}{f':{password}' if password else ''}@" if user else ""
    place = encoded(target["host"] or target["server"] or host or "localhost")
    port = f":{encoded(target['port'])}" if target["port"] else ""
    query = urlencode({name: value for name, value in options.items() if value}, quote_via=quote)
    return f"{scheme}://{login}{place}{port}/{'/'.join(map(encoded, filter(None, path)))}{query and '?'}{query}"


def _require_method(target: _Target, known: Sequence[str]) -> None:
    if (method := target["method"]) and method not in known:
        raise _unusable(f"Recall cannot sign in by the dbt target's method, {method}", f"Use {' or '.join(known)}.")


def _read(file: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(read_text(file))
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        # The error's own text quotes the line, which may hold a password.
        where = f", near line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise _unusable(f"{file.name} is not valid YAML{where}", "Check it with `dbt debug`.") from None
    return document if isinstance(document, dict) else {}


def _one_of(entries: Any, name: Any, kind: str, file: Path) -> _Target:
    known = (
        {str(key): each for key, each in entries.items() if isinstance(each, dict)} if isinstance(entries, dict) else {}
    )
    if (name := str(name or (next(iter(known)) if len(known) == 1 else ""))) in known:
        return known[name]
    problem = f"{file.name} has no {kind} {name}" if name else f"It is not clear which {kind} of {file.name} is meant"
    raise _unusable(problem, f"Write dbt://PROFILE/TARGET. Its {kind}s are: {', '.join(known) or 'none'}.")


def _filled(value: Any, environment: Mapping[str, str], depth: int = 0) -> Any:
    def variable(call: re.Match[str]) -> str:
        name, *defaults = (each for each in call.groups() if each is not None)
        if name not in environment and not defaults:
            raise _unusable(f"profiles.yml needs the variable {name}", "Set it, here or in .env.")
        return environment.get(name, "".join(defaults))

    if isinstance(value, dict) and not depth:
        return {str(key): _filled(each, environment, 1) for key, each in value.items()}
    if not isinstance(value, str):
        return value if isinstance(value, int) else None
    if re.search(r"\{[{%].*[}%]\}", _VARIABLE.sub("", value)):
        raise _unusable("profiles.yml has a template other than env_var", "Give Recall the database's URL instead.")
    return _VARIABLE.sub(variable, value)


def _unusable(problem: str, hint: str) -> RecallError:
    return RecallError("bad_database", f"{problem}.", hint)
