"""`recall teach` and `recall check`."""

from argparse import Namespace

from recall.app.choosing import with_source
from recall.cli.data import sql_argument
from recall.cli.opening import open_recall
from recall.cli.output import respond, show, show_json, show_warnings
from recall.cli.project import check_diff
from recall.core.errors import RecallError
from recall.core.notes import OPEN
from recall.core.paths import user_path
from recall.core.payloads import QueryPayload
from recall.core.words import counted
from recall.curation.file_drift import file_drifts
from recall.curation.loading import teach_file
from recall.curation.teaching import recheck
from recall.memory.reuse.templates import make_template


def teach(arguments: Namespace) -> None:
    if arguments.sql is None:
        _teach_file(arguments)
        return
    with open_recall(arguments) as recall:
        note, broken = recall.teach_and_check(arguments.question, sql_argument(arguments.sql))
        schema = (with_source(note.source, recall.wiring) or recall.wiring).database.schema()
    show_warnings([*broken, *note.payload_as(QueryPayload).disagreements], stderr=True)
    template = make_template(note, schema)
    values = [" ".join(token.text for token in template.tokens[slot.first : slot.stop]) for slot in template.slots]
    further = f"It will also answer with other values in place of: {', '.join(values)}." if values else ""
    respond(arguments, note, f'Taught "{note.text}" (v{note.version}).', further)


def _teach_file(arguments: Namespace) -> None:
    path = user_path(arguments.file or arguments.question or "")
    if not path.suffix or " " in path.suffix or (arguments.file and arguments.question):
        hint = 'Run `recall teach "QUESTION" "SQL"`, or `recall teach FILE`.'
        raise RecallError("bad_question", "Give a question with its SQL, or one file.", hint)
    with open_recall(arguments) as recall:
        deps = recall.wiring.each()[0].deps()
        encoding = recall.wiring.configuration.settings.encoding
        notes, warnings = teach_file(path, deps.notes, deps.database, encoding)
    show_warnings(warnings, stderr=True)
    respond(arguments, {"notes": notes}, f"Taught {counted(len(notes), 'question')}.")


def check(arguments: Namespace) -> int:
    if arguments.diff is not None:
        return check_diff(arguments)
    with open_recall(arguments) as recall:
        results, drifts = [], []
        for deps in (each.deps() for each in recall.wiring.each()):
            results += recheck(deps.notes.select(["query"], OPEN), deps.notes.rules(), deps.database, deps.catalog())
            drifts += file_drifts(deps.notes)
        waiting = recall.memory.review()
    broken = [result for result in results if result.problem]
    is_ok = not broken and not (arguments.strict and (waiting or any(result.warnings for result in results)))
    if arguments.json:
        show_json({"ok": is_ok, "queries": results, "in_review": waiting, "drift": drifts})
        return 0 if is_ok else 1
    for result in results:
        if result.problem:
            show(f"BROKEN  {result.note.topic}\n        {result.problem}", "red")
        elif result.warnings:
            show(f"review  {result.note.topic}\n        {' '.join(result.warnings)}", "yellow")
    for note in (note for note in waiting if note.kind != "query"):
        show(f"review  {note.topic}\n        {note.status_reason or 'A newer note disputes it.'}", "yellow")
    for drift in drifts:
        show(f"drift   {drift.message}\n{drift.patch}".rstrip(), "yellow")
    advice = " Teach each again, or forget it." if broken else "" if is_ok else " --strict fails on what is listed."
    show(f"{counted(len(results), 'verified query', 'verified queries')} run, {len(broken)} broken.{advice}")
    return 0 if is_ok else 1
