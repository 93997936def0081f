"""Reads a message with a capable model.

The model says what was meant in the same reply as its SQL, so that reading costs no call of its own. Until then the
rules' reading serves to find notes and stored queries, and it stands if the reply holds nothing but SQL.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from recall.agent.intent.parts import read_parts
from recall.agent.intent.rules import RulesReader
from recall.core.intent import MAX_QUESTION_LENGTH, Chat, Intent, Route, printable
from recall.core.notes import topic_key
from recall.core.parts import Analysis, Part, charts_named
from recall.core.schema import Schema
from recall.prompts.replies import Block

T = TypeVar("T")


class ModelReader:
    async def read(self, message: str, chat: Chat, schema: Schema) -> Intent:
        intent = replace(await RulesReader().read(message, chat, schema), typed=message, chat=chat)
        if intent.correction and intent.route == "correction" and not intent.correction.replaces:
            return replace(intent, route="data", correction=None, guess=intent.correction)
        return intent


def as_read(intent: Intent, blocks: Sequence[Block]) -> Intent:
    """The request as the model's queries say that it was meant."""
    if intent.is_repeat or all(block.show is None for block in blocks):
        return intent
    typed, several = intent.typed or intent.question, len(blocks) > 1
    restated = "; ".join(dict.fromkeys(filter(None, (block.question for block in blocks)))) if intent.may_follow else ""
    whole = printable(restated)[:MAX_QUESTION_LENGTH] or typed
    is_as_typed = topic_key(whole) == topic_key(typed)
    parts = tuple(_part(block.title if several else typed if is_as_typed else whole, block) for block in blocks)
    read = replace(intent, guess=None, er_diagram=typed if any("er" in (each.show or ()) for each in blocks) else "")
    if not restated and intent.may_follow and intent.standalone != typed:
        # It has not said whether the message leans on the chat, and the rules have found that it does.
        return replace(read, parts=parts)
    if is_as_typed and intent.route == "data" and intent.question == typed and _agree(parts, intent.parts):
        return replace(read, is_restated=bool(restated))
    route: Route = "data" if is_as_typed or not intent.chat.answered else "follow_up"
    question = typed if intent.chat.answered or is_as_typed else whole
    standalone = typed if is_as_typed else whole
    read = replace(read, route=route, question=question, standalone=standalone, parts=parts, is_restated=bool(restated))
    # A follow-up's chart may come from the turn before, and is then no part of its question.
    ruled = read_parts(standalone)[0]
    return replace(read, needs_a_model=ruled != (Part(standalone),) or (is_as_typed and not _agree(parts, ruled)))


def as_schema_question(intent: Intent, names: Sequence[str], schema: Schema) -> Intent:
    tables = tuple(filter(None, map(schema.table, names)))
    words = " ".join(["ER", *(table.name for table in tables)]) if "er" in map(str.lower, names) else ""
    return replace(intent, route="schema", tables=() if words else tables, er_diagram=words, guess=None)


def _part(question: str, block: Block) -> Part:
    show = block.show or ()
    named = [name for name in show if name not in ("rows", "er", "flow", "tree", *get_args(Analysis))]
    charts = tuple(dict.fromkeys(kind for n in named for kind in (("auto",) if n == "chart" else charts_named(n))))
    unknown = tuple(name for name in named if name != "chart" and not charts_named(name))
    charts = charts or (("auto",) if unknown else ())
    return Part(question, charts, _among(show, ("flow", "tree")), _among(show, get_args(Analysis)), unknown)


def _among(names: Sequence[str], kinds: Sequence[T]) -> tuple[T, ...]:
    return tuple(kind for name in dict.fromkeys(names) for kind in kinds if kind == name)


def _agree(own: Sequence[Part], ruled: Sequence[Part]) -> bool:
    return len(own) == len(ruled) == 1 and replace(own[0], question="") == replace(ruled[0], question="")
