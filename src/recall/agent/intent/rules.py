"""Reads a message with English patterns, for where no model reads it."""

import re
from dataclasses import replace
from typing import Literal

from recall.agent.intent.follow_ups import asks_to_explain, is_follow_up, standalone_question
from recall.agent.intent.offers import picked
from recall.agent.intent.parts import beside_the_diagram, picked_rows, read_parts
from recall.core.intent import MAX_QUESTION_LENGTH, Chat, Intent, clean_question
from recall.core.parts import merged, questions_of
from recall.core.schema import Schema, Table
from recall.core.turns import Correction, Turn
from recall.core.words import name_words, terms
from recall.curation.statements import keeping_the_rest, read_correction

_YES = re.compile(
    r"(?:(?:y|yes|yep|yeah|sure|ok|okay|correct|right|confirm|please|thanks|thank you|do it|go ahead"
    r"|apply(?: it)?)\b\W*)+",
    re.I,
)
_NO = re.compile(r"(?:(?:n|no|nope|cancel|never mind|don't|leave it|thanks)\b\W*)+", re.IGNORECASE)
_CHAT = re.compile(
    r"(?:(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|thanks?(?: you)?(?: a lot)?|bye|help"
    r"|who are you|what can (?:you do|i ask))\W*",
    re.IGNORECASE,
)
_SCHEMA = re.compile(
    r"(?:(?:what|which) tables (?:are there|exist|do (?:we|you|i) have|are (?:available|in (?:the|this|my) database))"
    r"|(?:list|show)(?: me)?(?: all)?(?: the)? (?:tables|schema)"
    r"|(?:describe|explain) (?:the|this|my) (?:schema|database)"
    r"|(?:describe|explain|tell me about|what(?: is|'s) (?:stored )?in) (?:the )?(?:table (\S+?)|([\w\". ]+?) table)"
    r"|(?:describe|explain) ([\w\".]+?)|what does the ([\w\". ]+?) table (?:contain|hold|store)"
    r"|(?:(?:what|which) (?:columns|fields) (?:does|are in)"
    r"|(?:what are|list|show(?: me)?) the (?:columns|fields) (?:of|in))"
    r" (?:the )?([\w\". ]+?)(?: table)?(?: have)?"
    r"|how (?:are|is|do|does) (.+?) (?:and (.+?) (?:related?|connect(?:ed)?|link(?:ed)?|join(?:ed)?)(?: to each other)?"
    r"|(?:related?|connect(?:ed)?|link(?:ed)?|join(?:ed)?) (?:to|with) (.+?))"
    r"|(?:(?:what is|what's|explain|describe|show(?: me)?) the )?(?:relation(?:ship)?s?|links?) between (.+?) and (.+?)"
    r"|how (?:do|can) (?:i|we) join (.+?) (?:and|to|with) (.+?))[?.!\s]*",
    re.IGNORECASE,
)
_NEW_QUESTION = re.compile(r"(?:how|what|which|who|when|where|why|list|show|count)\b(?: \S+){2,}", re.IGNORECASE)
_ENTITY = re.compile(
    r"""(?<!\w)["'“‘]([^"'”’]+)["'”’](?!\w)|(\d[\d,./:-]*\d|\d)""" r"""|(?<=[\w,] )([A-Z]\w+(?: [A-Z]\w+)*)"""
)


class RulesReader:
    async def read(self, message: str, chat: Chat, schema: Schema) -> Intent:
        (parts, er_diagram), last = read_parts(message), chat.last
        if parts and beside_the_diagram(er_diagram) - terms(" ".join(table.name for table in schema.tables)):
            parts = (*parts[:-1], replace(parts[-1], question=f"{parts[-1].question} {er_diagram}"))
        intent = Intent(
            question=message,
            standalone=questions_of(parts) or message,
            parts=parts,
            chat=chat,
            er_diagram=er_diagram,
            entities=["".join(groups) for groups in _ENTITY.findall(message)],
        )
        if last and last.proposal and (_is_yes(message) or _NO.fullmatch(message)):
            return replace(intent, route="consent" if _is_yes(message) else "refusal", correction=last.proposal)
        if last and (note := picked(message, chat.offered)):
            said = last.proposal.text if last.proposal else last.question
            kind: Literal["rule", "preference"] = "preference" if note.kind == "preference" else "rule"
            correction = keeping_the_rest(Correction(kind, note.topic, said, note.id), note)
            return replace(intent, route="correction", correction=correction)
        if _CHAT.fullmatch(message):
            return replace(intent, route="chat")
        if stated := read_correction(message):
            return replace(intent, route="correction", correction=stated)
        if (tables := _tables_asked_about(intent.standalone, schema)) is not None or not parts:
            return replace(intent, route="schema", tables=tables or ())
        if last and last.origin == "clarify" and not _NEW_QUESTION.match(message):
            return await self.read(clean_question(f"{last.question} ({message})"), replace(chat, last=None), schema)
        if last and last.origin == "schema" and not last.sql and asks_to_explain(message):
            again = await self.read(last.standalone, Chat(), schema)
            return replace(again, restates=last.standalone)
        if _leans_back(message) and (asked := chat.unanswered) and not _leans_back(asked.question):
            whole = standalone_question(asked.question, message)[-MAX_QUESTION_LENGTH:]
            return await self.read(whole, replace(chat, last=None, unanswered=None), schema)
        return _following(intent, chat.answered[-1]) if chat.answered and _leans_back(message) else intent


def _leans_back(message: str) -> bool:
    return is_follow_up(message) or asks_to_explain(message) or not questions_of(read_parts(message)[0])


def _is_yes(message: str) -> bool:
    return _YES.fullmatch(message) is not None and not re.match(r"(?i)(?:ok\W*)?thank", message)


def _following(intent: Intent, last: Turn) -> Intent:
    if asks_to_explain(intent.question):
        return replace(intent, route="explain", parts=last.parts, standalone=last.standalone)
    own = merged(intent.parts, questions_of(intent.parts))
    # The chart of the answer before is drawn again, unless something else is asked for.
    wanted = own if own.charts or own.diagrams or own.analyses or len(last.parts) > 1 else last.parts[0]
    if not (question := own.question or picked_rows(intent.question, own, last.parts[-1])):
        if wanted.charts == ("auto",) and "outliers" in last.parts[-1].analyses:
            wanted = replace(wanted, analyses=("outliers",))
        parts = (*last.parts[:-1], replace(wanted, question=last.parts[-1].question))
        return replace(intent, route="again", parts=parts, standalone=last.standalone)
    standalone = standalone_question(last.standalone, question)[-MAX_QUESTION_LENGTH:]
    return replace(intent, route="follow_up", parts=(replace(wanted, question=question),), standalone=standalone)


def _tables_asked_about(question: str, schema: Schema) -> tuple[Table, ...] | None:
    """None unless it is about the schema: "how are price and rating related" is about the data."""
    if not (asked := _SCHEMA.fullmatch(question)):
        return None
    tables = [_find_table(name, schema) for name in asked.groups() if name]
    return tuple(table for table in tables if table) if all(tables) else None


def _find_table(name: str, schema: Schema) -> Table | None:
    wanted = terms(" ".join(name_words(re.sub(r"(?i) tables?$", "", name))))
    alike = (table for table in schema.tables if terms(" ".join(name_words(table.name))) == wanted)
    return schema.table(name) or (next(alike, None) if wanted else None)
