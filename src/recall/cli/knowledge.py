"""`recall load` and `recall init`."""

from argparse import Namespace

from recall.cli.notes import show_affected
from recall.cli.opening import open_recall
from recall.cli.output import respond, show, show_json, show_warnings
from recall.cli.project import load_repository
from recall.core.errors import RecallError
from recall.core.paths import user_path
from recall.core.words import counted
from recall.importers.draft import draft_knowledge
from recall.insight.restatements import as_markdown
from recall.memory.curated import LoadReport


def load(arguments: Namespace) -> None:
    if arguments.repo and arguments.dry_run:
        raise RecallError("bad_settings", "--dry-run is for a knowledge folder or a dbt project.", "Leave out --repo.")
    if arguments.repo:
        load_repository(arguments)
        return
    with open_recall(arguments) as recall:
        report = recall.load(arguments.folder or "knowledge", shared=arguments.shared, dry_run=arguments.dry_run)
    if arguments.markdown and not arguments.json:
        show(as_markdown(_summary(report), report.affected, report.warnings))
        return
    show_report(report, as_json=arguments.json)
    if arguments.dry_run and not arguments.json:
        show("\nThis was a dry run. Nothing was changed.", "bold")


def _summary(report: LoadReport) -> str:
    changes = f"{report.added} added, {report.updated} updated, {report.removed} removed"
    return f"Notes: {changes}, {report.unchanged} unchanged."


def show_report(report: LoadReport, *, as_json: bool) -> None:
    if as_json:
        show_json(report)
        return
    show_warnings(report.warnings, stderr=True)
    show(_summary(report))
    if report.in_review:
        show(f"{report.in_review} differ from what a person has said, and wait in `recall memory review`.", "yellow")
    show_affected(report.affected)


def init(arguments: Namespace) -> None:
    folder = user_path(arguments.folder)
    with open_recall(arguments) as recall:
        written, kept = draft_knowledge(folder, recall.schema())
    left = f", and left {len(kept)} that were already there" if kept else ""
    done = f"Wrote {counted(len(written), 'file')} in {folder}{left}."
    advice = f"Fill in the descriptions and the rules, then run `recall load {folder}` with the same --db."
    respond(arguments, {"written": written, "kept": kept}, done, advice)
