"""Reads a correction out of an English sentence, with no model."""

import re
from dataclasses import replace

from recall.core.notes import Note
from recall.core.turns import Correction
from recall.core.words import STOP_WORDS
from recall.semantic.text import has_definition

_OBJECTION = (
    r"(?:(?:no|nope|wrong|actually|correction|not quite|(?:that|this|it)(?:'s| is) (?:wrong|not right|incorrect))"
    r"\b[\s,.:;!-]+|(?:remember|note)(?: that|:|,) )"
)
_VERBS = (
    r"is|are|means?|leaves?|excludes?|includes?|counts?|should|must|ignores?|starts?|begins?|ends?|refers?|equals?"
    r"|does(?:n't| not)|do(?:n't| not)|never|only|always|also|comes?"
)
_ABOUT_THE_ANSWER = (
    r"(?:the|your) (?:answer|chart|graph|number|query|result|sql|table)s?|.* (?:is|are) (?:enough|fine|ok)"
)
_STATEMENT = re.compile(
    rf"(?:{_OBJECTION}+|(?=(?:\S+ ){{1,3}}(?:should|must) (?:not )?(?:exclude|include|leave|count)))"
    rf"(?P<text>(?!(?:i|it|that|this|what|which|who|how|show|list|only|just|{_ABOUT_THE_ANSWER})\b)"
    rf"(?P<subject>(?:[\w'-]+ ){{1,5}}?)(?:{_VERBS}) [^?]+)",
    re.IGNORECASE,
)
_PREFERENCE = re.compile(
    rf"{_OBJECTION}*(?:please )?"
    rf"(?P<text>(?:from now on|in future|(?:always|never)(?! \w+ed\b)|(?:i|we) (?:prefer|always want))\b[^?]{{5,}})",
    re.IGNORECASE,
)
_TOPIC_WORDS = 4
_ADDITION = re.compile(r"\balso\b|\b(?:too|as well)\.$")
# As a knowledge file's metric is written.
_LABELS = "Formula|Table|Filters|Time|Also called"
_METRIC_PART = re.compile(rf"\b(?P<label>{_LABELS}): .*?(?= (?:{_LABELS}): |$)", re.MULTILINE)
# To leave rows out is to add a filter. To say which rows count is to replace the filters, and not the formula.
_KEPT_PARTS = (
    (re.compile(r"\b(?:leaves? out|excludes?|ignores?)\b"), ("Formula", "Table", "Filters", "Also called")),
    (re.compile(r"\b(?:only (?:counts?|includes?)|(?:counts?|includes?) only)\b"), ("Formula", "Table", "Also called")),
)


def read_correction(message: str) -> Correction | None:
    if not (said := _PREFERENCE.fullmatch(message) or _STATEMENT.fullmatch(message)):
        return None
    text = said["text"].strip()
    subject = said.groupdict().get("subject") or re.sub(r"(?i)from now on|in future|always|never|prefer|want", "", text)
    topic = [word for word in re.findall(r"[\w'-]+", subject) if word.lower() not in STOP_WORDS][:_TOPIC_WORDS]
    subject, text = " ".join(topic).lower(), text[0].upper() + text[1:].rstrip(".") + "."
    return Correction("preference" if said.re is _PREFERENCE else "rule", subject, text) if subject else None


def keeping_the_rest(correction: Correction, old: Note | None, *, adds: bool = False) -> Correction:
    """With the parts of the old rule that it does not speak against."""
    if old is None or correction.text in old.text or (has_definition(correction.text) and not adds):
        return replace(correction, text=old.text) if old and adds else correction
    if adds or _ADDITION.search(correction.text):
        return replace(correction, text=f"{old.text}\n{correction.text}")
    labels = next((labels for wording, labels in _KEPT_PARTS if wording.search(correction.text)), ())
    kept = " ".join(part[0] for part in _METRIC_PART.finditer(old.text) if part["label"] in labels)
    return replace(correction, text=f"{correction.text}\n{kept}") if kept else correction
