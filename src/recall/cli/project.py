"""`recall load --repo` and `recall check --diff`."""

import json
import os
import shlex
import stat
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from recall.app.project import Offer
from recall.cli.opening import open_recall
from recall.cli.output import show, show_json, show_warnings
from recall.core.paths import user_path
from recall.core.words import clipped, counted
from recall.importers.text import decode_text, read_text
from recall.repo.enforcement import MAX_CHANGE_CHARACTERS

_MOST_LISTED = 20


def load_repository(arguments: Namespace) -> None:
    with open_recall(arguments) as recall:
        folder = user_path(arguments.folder).resolve() if arguments.folder else recall.wiring.root
        is_elsewhere = folder.is_dir() and not any(folder.is_relative_to(root) for root in recall.project.roots)
    # Memory is per project, so another project's files go into that project's memory.
    with open_recall(arguments, folder if is_elsewhere else None) as recall:
        read, mismatches = recall.project.read_repository(str(folder)), recall.project.mismatches()
    files, rules = read.files, read.conventions
    if arguments.json:
        more = {"conventions": rules.counts, "offered_checks": read.offers, "patch": rules.patch}
        show_json(asdict(files) | asdict(mismatches) | {"in_review": read.in_review} | more)
        return
    show_warnings([*files.skipped[:_MOST_LISTED], *rules.warnings], stderr=True)
    changes = f"{files.added:,} added, {files.updated:,} updated, {files.removed:,} removed"
    show(f"Files: {changes}, {files.unchanged:,} unchanged. {counted(files.commits, 'fix commit')}.")
    counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in rules.counts.items())
    show(f"Conventions from instruction files: {counts or 'none'}.")
    _show_offers(read.offers)
    findings = [f'{o.path}:{o.line} is out of date on "{o.topic}", and is withheld.' for o in mismatches.out_of_date]
    findings += [f'"{note.topic}" went to review: {note.status_reason}' for note in read.in_review]
    findings += mismatches.problems
    findings += map(str, mismatches.violations)
    for finding in findings[:_MOST_LISTED]:
        show(finding, "yellow")
    if len(findings) > _MOST_LISTED:
        show(f"… {len(findings) - _MOST_LISTED:,} more. --json lists them all.", "dim")
    if rules.patch:
        show(f"\nThis patch, for `git apply`, brings the instruction files up to date:\n\n{rules.patch}")


def _show_offers(offers: Sequence[Offer]) -> None:
    if offers:
        show("\nThese rules could be enforced. Run the command under each one that it suits:")
    for offer in offers[:_MOST_LISTED]:
        show(f"  {clipped(offer.rule, 110)}")
        show(f"    recall memory confirm {offer.id} --check {shlex.quote(json.dumps(offer.check))}", "dim")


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
        for warning in (*verdict.warnings, *verdict.problems):
            show(f"Warning: {warning}", "yellow")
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
