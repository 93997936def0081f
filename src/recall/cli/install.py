"""`recall install`."""

import difflib
import os
import re
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from recall.app.agent_settings import FILES, Launch, Merge
from recall.app.roots import find_root
from recall.cli.output import show, show_json, write_file
from recall.cli.parser import settings_from
from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.importers.text import bad_file, read_text

_PASSWORD = re.compile(r"://[^/\s]*:[^\s]+@|password=", re.IGNORECASE)
_USUAL_VARIABLES = (
    "RECALL_DB", "RECALL_HOME", "RECALL_STORE", "RECALL_MODEL", "RECALL_EMBEDDER", "DATABASE_URL", "PGPASSWORD",
    "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL", "GEMINI_API_KEY", "GOOGLE_API_KEY",
)  # fmt: skip
_VARIABLE_PREFIXES = ("RECALL_", "PG", "HF_", "OLLAMA_", "OTEL_", "SNOWFLAKE_", "GOOGLE_", "DBT_", "EXA_", "XDG_")
_TRUST = "Codex reads .codex/config.toml only in a project that you have trusted. Say yes when it asks."


def install(arguments: Namespace) -> None:
    root = find_root(Path.cwd()) or Path.cwd()
    launch = None if arguments.remove else Launch(_program(), _flags(arguments), _variables())
    # Every file is worked out before any is written, so that a bad one leaves them all as they were.
    texts = {name: _merged(root / name, merge, launch) for name, merge in FILES[arguments.agent].items()}
    changed = {name: pair for name, pair in texts.items() if pair[0] != pair[1]}
    for name, (_, after) in changed.items() if not arguments.dry_run else ():
        _save(root / name, after)
    if arguments.json:
        show_json({"changed": list(changed), "dry_run": arguments.dry_run})
        return
    for name, (before, after) in changed.items():
        if arguments.dry_run:
            lines = difflib.unified_diff(before.splitlines(), after.splitlines(), name, name, n=1, lineterm="")
            show("\n".join(lines))
        else:
            show(f"{'Updated' if before and after else 'Wrote' if after else 'Deleted'} {root / name}")
    done = "Dry run: nothing was changed." if arguments.dry_run else "Restart the agent for it to take effect."
    show(done if changed else f"Recall is {'not' if arguments.remove else 'already'} in {arguments.agent}'s settings.")
    if arguments.agent == "codex" and launch:
        show(_TRUST)


def _program() -> list[str]:
    """The bare name where it would work outside this shell, so that the settings can be shared."""
    found = shutil.which("recall")
    environment = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    if found and not (environment and Path(found).is_relative_to(environment)):
        return ["recall"]
    script = shutil.which("recall", path=Path(sys.executable).parent)
    return [script] if script else [sys.executable, "-P", "-m", "recall"]


def _variables() -> list[str]:
    """The usual ones, and whichever others are set now. Only their names are written."""
    others = (name for name in sorted(os.environ) if name.startswith(_VARIABLE_PREFIXES))
    return list(dict.fromkeys((*_USUAL_VARIABLES, *others)))


def _flags(arguments: Namespace) -> dict[str, str]:
    flags = {}
    for name, value in settings_from(arguments).items():
        if value is None:
            continue
        if isinstance(value, bool) or (name == "db" and isinstance(value, list)) or _PASSWORD.search(str(value)):
            hint = f"Put it in recall.toml or, if it is secret, in .env as RECALL_{name.upper()}."
            raise RecallError("bad_settings", f"The setting {name} is not written to an agent's settings.", hint)
        is_path = name == "home" or (name == "db" and os.path.exists(value))  # noqa: PTH110
        text = ",".join(value) if isinstance(value, list) else value
        flags[f"--{name.replace('_', '-')}"] = str(user_path(text).absolute()) if is_path else text
    return flags


def _merged(path: Path, merge: Merge, launch: Launch | None) -> tuple[str, str]:
    before = read_text(path) if path.exists() else ""
    blank = "{}\n" if path.suffix == ".json" else ""
    start = before if before.strip() else blank
    try:
        after = merge(start, launch)
    except (ValueError, RecursionError) as error:
        raise bad_file(path, None, str(error), "Correct the file and run this again. Nothing was changed.") from error
    return before, before if after == start else "" if after.strip() == blank.strip() else after


def _save(path: Path, text: str) -> None:
    if not text and not path.is_symlink():
        path.unlink()
        return
    has_windows_lines = path.exists() and b"\r\n" in path.read_bytes()
    text = text or ("{}\n" if path.suffix == ".json" else "")
    write_file(path, text.replace("\n", "\r\n") if has_windows_lines else text)
