"""`recall load --repo` and `recall check --diff`."""

import os
import stat
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from recall.cli.opening import open_recall
from recall.cli.output import show, show_json, show_warnings
from recall.core.paths import user_path
from recall.core.words import counted
from recall.importers.text import decode_text, read_text
from recall.repo.enforcement import MAX_CHANGE_CHARACTERS

_MOST_LISTED = 20


def load_repository(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        folder = user_path(arguments.folder).resolve() if arguments.folder else recall.wiring.root
        is_elsewhere = folder.is_dir() and not any(folder.is_relative_to(root) for root in recall.project.roots)
    # Memory is per project, so another project's files go into that project's memory.
    with open_recall(arguments, folder if is_elsewhere else None) as recall:
        ingested, in_review = recall.project.read_repository(str(folder))
        mismatches = recall.project.mismatches()
    if arguments.json:
        show_json(asdict(ingested) | asdict(mismatches) | {"in_review": in_review})
        return
    show_warnings(ingested.skipped[:_MOST_LISTED], stderr=True)
    changes = f"{ingested.added:,} added, {ingested.updated:,} updated, {ingested.removed:,} removed"
    show(f"Files: {changes}, {ingested.unchanged:,} unchanged. {counted(ingested.commits, 'fix commit')}.")
    findings = [f'{o.path}:{o.line} is out of date on "{o.topic}", and is withheld.' for o in mismatches.out_of_date]
    findings += [f'"{note.topic}" went to review: {note.status_reason}' for note in in_review]
    findings += map(str, mismatches.violations)
    for finding in findings[:_MOST_LISTED]:
        show(finding, "yellow")
    if len(findings) > _MOST_LISTED:
        show(f"… {len(findings) - _MOST_LISTED:,} more. --json lists them all.", "dim")


def check_diff(arguments: Namespace) -> int:
    given = arguments.diff
    with open_recall(arguments) as recall:
        diff = _piped() if given == "-" or (not given and _is_piped()) else ""
        diff = read_text(Path(given)) if given and os.path.isfile(given) else diff  # noqa: PTH113
        if diff or given == "-" or os.path.isfile(given):  # noqa: PTH113
            verdict = recall.project.check(diff=diff or "\n")
        else:
            verdict = recall.project.check_work_tree(given or "HEAD")
    if arguments.json:
        show_json(verdict)
    else:
        for finding in (*verdict.violations, *verdict.unchecked):
            show(str(finding), "red")
        show(f"{counted(verdict.checks, 'check')} in force, {counted(len(verdict.violations), 'violation')}.")
    return 0 if verdict.ok else 1


def _is_piped() -> bool:
    """A pipe that is merely inherited, as in CI, never has anything in it, and must not be waited for."""
    import select

    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
        return (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)) and bool(select.select([sys.stdin], [], [], 0.5)[0])
    except (OSError, ValueError):
        return False


def _piped() -> str:
    raw = sys.stdin.buffer.read(MAX_CHANGE_CHARACTERS * 2)
    return decode_text(raw, Path("The diff")) if b"\0" in raw else raw.decode(errors="replace")
