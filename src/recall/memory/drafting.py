"""Turns what a person typed into a note, or says what is wrong with it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from recall.core.errors import RecallError
from recall.core.notes import ADVICE_KINDS, PROJECT_KINDS, Kind, Note, topic_key
from recall.core.payloads import CodePayload, MetricPayload, RulePayload
from recall.core.schema import Dependency, Schema
from recall.memory.checks import require_names_exist, require_no_misspelling, valid_check
from recall.memory.dependencies import tie_to_schema
from recall.memory.rewording import kept_checks
from recall.semantic.text import Described, has_definition, metric_text, read_text, split_text

MAX_TOPIC_LENGTH = 200
MAX_TEXT_LENGTH = 10_000

_STATED_KINDS: tuple[Kind, ...] = (*ADVICE_KINDS, "quirk", "document", "learning")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def valid_kind(kind: str, choices: Collection[Kind]) -> Kind:
    for choice in choices:
        if choice == kind:
            return choice
    raise RecallError("bad_note", f"{kind!r} is not a kind of note here.", f"Use one of: {', '.join(choices)}.")


@dataclass(frozen=True)
class Typed:
    """What a person gave for a note, not yet checked."""

    author: str
    text: str
    scope: str | None = None
    check: object = None
    reason: str = ""
    defines: bool = True
    """False if a formula or filters in the text may only have been carried over from the old note."""


def new_note(kind: str, topic: str, typed: Typed, source: str, schema: Schema | None) -> Note:
    """Raises `bad_note`, or `unknown_table` or `unknown_column` for a check that names what is not there."""
    valid = valid_kind(kind, _STATED_KINDS)
    note = Note(kind=valid, topic=_topic(topic), text="", source="" if valid in PROJECT_KINDS else source)
    return _filled(note, typed, schema)


def corrected_note(old: Note, topic: str | None, typed: Typed, schema: Schema | None) -> Note:
    """It keeps the old note's kind, database and tables. Given no check, it keeps those that still fit its words."""
    if old.sql:
        hint = "Replace its query with `recall teach`."
        raise RecallError("bad_note", f'"{old.topic}" is a question with a query.', hint)
    tables = tuple(
        Dependency(table) for table in sorted(old.tables) if old.kind in ("table", "quirk", "metric", "learning")
    )
    inherited = old.payload if isinstance(old.payload, RulePayload | CodePayload) else type(old.payload)()
    note = Note(
        kind=old.kind,
        topic=old.topic if topic is None else _topic(topic),
        text="",
        source=old.source,
        depends_on=tables,
        payload=replace(inherited, since=old.since),
    )
    note = _filled(note, replace(typed, scope=typed.scope or old.scope), schema, old.text)
    return replace(note, check=kept_checks(old, note.text)) if typed.check is None else note


def _filled(note: Note, typed: Typed, schema: Schema | None, old_text: str = "") -> Note:
    if not (text := _text("text", typed.text, MAX_TEXT_LENGTH)):
        raise RecallError("bad_note", "The note has no text.", "Say what should be remembered.")
    note = replace(
        note,
        text=text,
        scope=_text("scope", typed.scope or "", MAX_TOPIC_LENGTH) or None,
        check=valid_check(typed.check),
        reason=_text("reason", typed.reason, MAX_TEXT_LENGTH),
        author=typed.author,
    )
    note = _defined(note, typed, old_text) if note.kind == "metric" else note
    if schema is None or note.kind in PROJECT_KINDS:
        return note
    require_names_exist(note.check, schema)
    require_no_misspelling(note.check, schema)
    return tie_to_schema(note, schema)


def _defined(note: Note, typed: Typed, old_text: str) -> Note:
    """A metric that is corrected in words alone becomes prose: nothing says that its formula fits the new words."""
    kept, (description, parts) = note.payload_as(MetricPayload), split_text(note.text)
    read = read_text(note.text, Described(split_text(old_text)[0], kept.definition, kept.synonyms))
    only_renames = (
        bool(parts)
        and not has_definition(note.text)
        and description.rstrip(".") in ("", split_text(old_text)[0].rstrip("."))
    )
    is_defined = (typed.defines and has_definition(note.text)) or only_renames or note.text == old_text
    definition = read.definition if is_defined and read.definition and read.definition.formula else None
    # The text must show the whole definition, and so is completed with the parts that it left as they were.
    if definition and read_text(note.text, Described("", None)) != replace(
        read, definition=replace(definition, dbt="")
    ):
        note = replace(note, text=metric_text(read.description, definition, read.synonyms))
    elif only_renames and not description:
        note = replace(note, text=f"{old_text.partition('Also called:')[0].rstrip('. ')}. {note.text}")
    tables = [Dependency(definition.table)] if definition and definition.table else note.depends_on
    return replace(note, depends_on=tuple(tables), payload=replace(kept, definition=definition, synonyms=read.synonyms))


def _topic(topic: str) -> str:
    topic = " ".join(_text("topic", topic, MAX_TOPIC_LENGTH).split())
    if not topic_key(topic):
        raise RecallError("bad_note", "The topic has no letters or digits.", 'Give a short name, such as "revenue".')
    return topic


def _text(name: str, value: object, longest: int) -> str:
    if not isinstance(value, str) or _UNSTORABLE.search(value):
        raise RecallError("bad_note", f"The {name} is not readable text.", "Give it as UTF-8 text.")
    if len(value) > longest:
        message = f"The {name} has {len(value):,} characters, and the limit is {longest:,}."
        raise RecallError("bad_note", message, "Shorten it. Long text belongs in a knowledge folder's docs/.")
    return value.strip()
