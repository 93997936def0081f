"""Finds and reads the files that dbt writes into a project's target/, and tells whether they are behind the project."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from recall.core.errors import RecallError
from recall.importers.text import bad_file, read_text
from recall.semantic.dbt_manifest import Json

MANIFEST, SEMANTIC_MANIFEST, PROJECT_FILE = "manifest.json", "semantic_manifest.json", "dbt_project.yml"
MAX_MANIFEST_BYTES = 500_000_000
PARSE_HINT = "Run `dbt parse` in the project, and load it again."
# A checkout or a copy writes its files one after another.
_CHECKOUT_SECONDS = 2
_COMPARED = (
    "name",
    "type",
    "agg",
    "expr",
    "measure",
    "measures",
    "dimensions",
    "type_params",
    "metrics",
    "filter",
    "description",
)


def target_of(folder: Path) -> Path | None:
    """None unless the folder is a dbt project, or one's target/."""
    if (folder / PROJECT_FILE).is_file():
        named = str(_settings(folder).get("target-path") or "")
        return folder / (named if named and "{{" not in named else "target")
    is_target = (folder / MANIFEST).is_file() or (folder / SEMANTIC_MANIFEST).is_file()
    return folder if is_target or (folder.name == "target" and (folder.parent / PROJECT_FILE).is_file()) else None


def read_json(path: Path) -> Json:
    """Raises `bad_file`."""
    if not path.is_file():
        raise bad_file(path, None, "dbt has not written it yet", PARSE_HINT)
    if path.stat().st_size > MAX_MANIFEST_BYTES:
        raise bad_file(path, None, f"it is larger than {MAX_MANIFEST_BYTES // 10**6} MB", "Split the dbt project.")
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise bad_file(path, None, "it is not the JSON that dbt writes", PARSE_HINT) from error


def source_of_metric(target: Path, name: str) -> str:
    """The path of the file that defines it, from the project's folder."""
    metrics = read_json(target / MANIFEST).get("metrics", {}).values()
    return next((str(each["original_file_path"]) for each in metrics if each["name"] == name), "models")


def changed_since(target: Path, manifest: Json) -> list[str]:
    """The project's files that the manifest is behind. None, for a target/ that came without its project."""
    project, name = target.parent, manifest["metadata"].get("project_name")
    if not (project / PROJECT_FILE).is_file():
        return []
    disabled = (node for nodes in (manifest.get("disabled") or {}).values() for node in nodes)
    listed = (node for kind in ("nodes", "metrics", "semantic_models") for node in manifest.get(kind, {}).values())
    own = [node for node in (*listed, *disabled) if node.get("package_name") == name]
    parsed_at = (target / MANIFEST).stat().st_mtime + _CHECKOUT_SECONDS
    folders = (project / str(each) for each in _settings(project).get("model-paths") or ["models"])
    files = [path for folder in folders for path in folder.rglob("*") if path.suffix in (".sql", ".yml", ".yaml")]
    by_file: dict[Path, list[Json]] = {path: [] for path in files if not path.name.startswith(".")}
    for node in (node for node in own if node["resource_type"] in ("model", "metric", "semantic_model")):
        by_file.setdefault(project / node["original_file_path"].replace("\\", "/"), []).append(node)
    behind = (
        p for p, nodes in by_file.items() if not p.is_file() or p.stat().st_mtime > parsed_at or _differs(p, nodes)
    )
    return sorted(path.relative_to(project).as_posix() for path in behind)


def _differs(path: Path, nodes: list[Json]) -> bool:
    with suppress(RecallError, yaml.YAMLError, RecursionError, AttributeError, TypeError, KeyError):
        text = read_text(path)
        if path.suffix == ".sql":
            return not any(node.get("raw_code", "").split() == text.split() for node in nodes)
        written = (yaml.safe_load(text) or {}) if nodes or "metrics:" in text else {}
        for kind in ("metric", "semantic_model"):
            known = {node["name"]: set(_texts(node)) for node in nodes if node["resource_type"] == kind}
            if any(not set(_texts(each)) <= known.get(each["name"], set()) for each in written.get(f"{kind}s") or ()):
                return True
    return False


def _texts(value: Any) -> Iterator[str]:
    """The values that dbt copies from a definition into the manifest as they are."""
    if isinstance(value, dict):
        kept = (item for key, item in value.items() if key in (*_COMPARED, "where_filters", "where_sql_template"))
        yield from (text for item in kept for text in _texts(item))
    elif isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
    elif isinstance(value, str) and not re.search(r"\{%|\{\{\s*(?:doc|var|env_var)\b", value):
        yield " ".join(value.lower().split())


def _settings(project: Path) -> Json:
    try:
        return dict(yaml.safe_load(read_text(project / PROJECT_FILE)))
    except (yaml.YAMLError, TypeError, ValueError, RecursionError):
        return {}
