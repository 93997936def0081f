"""Notes and changes, drawn for a terminal."""

import json
from collections.abc import Mapping, Sequence

from recall.cli.output import show, show_table, show_warnings
from recall.core.changes import Affected, Change
from recall.core.notes import Note
from recall.core.words import clipped, counted
from recall.insight.restatements import FATES, differences, rows_in_brief
from recall.memory.rewording import fate_of_checks

_LONGEST_LISTED = 160


def _title(note: Note) -> str:
    return f'"{note.topic}"' + (f" in {note.scope}" if note.scope else "")


def _origin(note: Note) -> str:
    return f"{note.file}:{note.line}" if note.line else note.file or note.author or "Recall"


def _body(note: Note) -> str:
    check = f" Check: {json.dumps(note.check)}" if note.check else ""
    return " ".join((note.sql or note.text).split()) + check


def show_notes(notes: Sequence[Note], databases: Mapping[str, str] | None = None) -> None:
    """`databases` has their names, by their sources."""

    def row(note: Note) -> list[str]:
        body = ("(disputed) " if note.disputed_by else "") + ("(shared) " if note.shared else "") + _body(note)
        body = f"(in {databases[note.source]}) {body}" if databases and note.source in databases else body
        short = clipped(body, _LONGEST_LISTED) + (f" ({_origin(note)})" if note.line else "")
        return [note.id, note.kind, note.topic + (f" [{note.scope}]" if note.scope else ""), short]

    if notes:
        show_table(["id", "kind", "topic", "says"], map(row, notes), unbroken=[0, 1])
    else:
        show("No notes.")


def show_history(notes: Sequence[Note]) -> None:
    for note in notes:
        when, who = note.created_at.astimezone().strftime("%Y-%m-%d %H:%M"), _origin(note)
        show(f"v{note.version} {_title(note)}, {note.status.replace('_', ' ')} ({note.id}; {when}, {who})", "bold")
        for line in filter(None, [_body(note), note.reason and f"Why: {note.reason}", note.status_reason]):
            show(f"   {line}")
    if not notes:
        show("That topic has no history. `recall memory search` finds topics by their words.")


def show_review(notes: Sequence[Note]) -> None:
    for note in notes:
        show(f"{note.id}  {note.kind} {_title(note)}", "bold")
        show(f"   {_body(note)}")
        if note.status_reason:
            show(f"   {note.status_reason}", "yellow")
        if note.disputed_by:
            step = f"`recall memory resolve {note.id} --keep ...`"
            show(f"   Disputed by {', '.join(note.disputed_by)}. {step}", "yellow")
        if note.proposed_sql:
            show(f"   Proposed: {' '.join(note.proposed_sql.split())}", "green")
            show(f"   To take it: `recall memory confirm {note.id} --rewritten`.")
    if any(not note.disputed_by for note in notes):
        show("\nFor each: `recall memory confirm ID`, `recall memory forget ID`, or `recall teach` a new query.")
    elif not notes:
        show("Nothing is waiting.")


def show_change(verb: str, change: Change) -> None:
    note, old = change.note, change.replaced
    show(f"{verb} {_title(note)} (v{note.version}, {note.id})." if note else f"{verb}.", "bold")
    if note and old:
        show(f"  - {_body(old)}", "red")
        show(f"  + {_body(note)}", "green")
        if fate := fate_of_checks(old, note):
            show(fate, "yellow")
    elif note and note.sql:
        show(f"  {_body(note)}")
    for other in change.conflicts:
        is_disputed = note is not None and note.id in other.disputed_by
        remark = "It disputes" if is_disputed else "Check that it agrees with"
        show(f"{remark} {_title(other)} ({other.id}): {other.text}", "yellow")
    if change.conflicts:
        show("To retire one: `recall memory correct TOPIC TEXT --supersedes ID`.")
    show_affected(change.affected)
    show_warnings(change.warnings)
    if change.patch:
        show(f"\n{change.patch}")


def show_affected(affected: Sequence[Affected]) -> None:
    nouns = {"past": "past answer", "restated": "metric", "prose": "metric", "dropped": "answer"}
    for status, fate in FATES.items():
        if items := [item for item in affected if item.status == status]:
            show(f"\n{counted(len(items), nouns.get(status, 'note'))} {fate}:", "bold")
        for item in items:
            title = item.topic if status in nouns else f"{item.id}  {item.kind}: {item.topic}"
            show(f"  {title}")
            if item.before:
                numbers = (rows_in_brief(each) for each in differences(item.before, item.after) if each)
                show(f"      {' -> '.join(numbers)}", "cyan")
            if item.kind == "query" and (proposed := item.after.sql if item.after else item.new_sql):
                show(f"      Proposed: {' '.join(proposed.split())}", "dim")
