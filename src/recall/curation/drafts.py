"""A correction that a model has drafted. Code checks it before any person is asked to confirm it."""

from collections.abc import Sequence

from recall.core.checks import table_of
from recall.core.errors import RecallError
from recall.core.notes import RULE_KINDS, Note
from recall.core.queries import Cancellation
from recall.core.turns import Correction
from recall.database.execution import run_checked
from recall.database.guarded import Database
from recall.memory.drafting import Typed, new_note
from recall.prompts.replies import json_object

_CORRECTABLE = (*RULE_KINDS, "table", "quirk")
_HINT = "Say it in other words, or use `recall memory correct`."


def checked_draft(reply: str, shown: Sequence[Note], database: Database, stop: Cancellation) -> Correction:
    """`reply` holds a JSON object, which names a note by its place in `shown`. Raises whatever is wrong with it."""
    if not (draft := json_object(reply)):
        raise RecallError("bad_note", "The model's draft of the correction is not a JSON object.", _HINT)
    places = {str(number): note for number, note in enumerate(shown, 1) if note.kind in _CORRECTABLE}
    old = places.get(str(draft.get("note")))
    if draft.get("note") is not None and old is None:
        raise RecallError("bad_note", "The model's draft names no rule, metric or preference that it was shown.", _HINT)
    # One person's liking must not pass for their team's rule, nor the other way round.
    is_preference = old.kind == "preference" if old else draft.get("kind") == "preference"
    typed = Typed("", draft.get("text", ""), check=draft.get("check"))
    new = new_note("rule", old.topic if old else draft.get("topic", ""), typed, "", database.schema())
    _prove(new, database, stop)
    return Correction("preference" if is_preference else "rule", new.topic, new.text, old.id if old else "", new.check)


def _prove(note: Note, database: Database, stop: Cancellation) -> None:
    """A check that cannot run, or that looks for a value which is not stored, would fail every later query."""
    for check in note.checks:
        if not table_of(check):
            raise RecallError("bad_note", "The check in the model's draft is not about a table.", _HINT)
        if table := database.schema().table(check.get("table", "")):
            sql = f"SELECT 1 FROM {table.sql_name} WHERE ({check['require']}\n) LIMIT 1"
            for lint in run_checked(sql, database, (), stop).lints:
                raise RecallError(lint.code, lint.message, _HINT)
