"""A correction said in conversation. It is proposed, and changes nothing until the person says yes."""

import re
from dataclasses import dataclass, replace

from recall.agent.deps import Deps
from recall.core.answers import Answer
from recall.core.changes import Change
from recall.core.notes import Kind, Note, PastAnswer
from recall.core.words import STOP_WORDS, counted, terms
from recall.memory import lifecycle
from recall.memory.cascade import hold_dependents
from recall.memory.drafting import corrected_note, new_note
from recall.memory.repository import NoteRepository
from recall.memory.subjects import is_named

PROPOSAL = "proposal"
"""The origin under which a proposal is logged."""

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
_YES = re.compile(
    r"(?:(?:y|yes|yep|yeah|sure|ok|okay|correct|right|confirm|please|thanks|thank you|do it|go ahead"
    r"|apply(?: it)?)\b\W*)+",
    re.I,
)
_NO = re.compile(r"(?:(?:n|no|nope|cancel|never mind|don't|leave it|thanks)\b\W*)+", re.IGNORECASE)
_TOPIC_WORDS = 4
_ADDITION = re.compile(r"\balso\b|\b(?:too|as well)\.$")
# As a knowledge file's metric is written.
_LABELS = "Formula|Table|Filters|Also called"
_METRIC_PART = re.compile(rf"\b(?P<label>{_LABELS}): .*?(?= (?:{_LABELS}): |$)", re.MULTILINE)
# To leave rows out is to add a filter. To say which rows count is to replace the filters, and not the formula.
_KEPT_PARTS = (
    (re.compile(r"\b(?:leaves? out|excludes?|ignores?)\b"), ("Formula", "Table", "Filters", "Also called")),
    (re.compile(r"\b(?:only (?:counts?|includes?)|(?:counts?|includes?) only)\b"), ("Formula", "Table", "Also called")),
)


@dataclass(frozen=True)
class Correction:
    kind: Kind
    topic: str
    text: str


def read_correction(message: str) -> Correction | None:
    if not (said := _PREFERENCE.fullmatch(message) or _STATEMENT.fullmatch(message)):
        return None
    text = said["text"].strip()
    subject = said.groupdict().get("subject") or re.sub(r"(?i)from now on|in future|always|never|prefer|want", "", text)
    topic = [word for word in re.findall(r"[\w'-]+", subject) if word.lower() not in STOP_WORDS][:_TOPIC_WORDS]
    kind: Kind = "preference" if said.re is _PREFERENCE else "rule"
    return Correction(kind, " ".join(topic).lower(), text[0].upper() + text[1:].rstrip(".") + ".") if topic else None


def is_yes(message: str) -> bool:
    return _YES.fullmatch(message) is not None and not re.match(r"(?i)(?:ok\W*)?thank", message)


def is_no(message: str) -> bool:
    return _NO.fullmatch(message) is not None


def corrected_by(correction: Correction, notes: NoteRepository) -> Note | None:
    """The note whose subject is the correction's. The most exactly named one, and never merely a similar one."""
    candidates = notes.select(["preference"] if correction.kind == "preference" else ["rule", "metric", "preference"])
    named = [note for note in candidates if note.scope is None and is_named(note, correction.topic)]
    # "Net revenue is ..." defines something new, and leaves "revenue" alone.
    exact = [note for note in named if len(terms(correction.topic)) <= max(map(len, _names(note)))]
    if correction.kind != "preference":  # What is said of a rule is said for the whole team.
        exact = [note for note in exact if not note.owner]
    return max(exact, key=lambda note: len(terms(note.topic)), default=None)


def keeping_the_rest(correction: Correction, notes: NoteRepository, *, adds: bool = False) -> Correction:
    """With the parts of the old rule that it does not speak against."""
    if (old := corrected_by(correction, notes)) is None or correction.text in old.text:
        return replace(correction, text=old.text) if old and adds else correction
    if adds or _ADDITION.search(correction.text):
        return replace(correction, text=f"{old.text}\n{correction.text}")
    labels = next((labels for wording, labels in _KEPT_PARTS if wording.search(correction.text)), ())
    kept = " ".join(part[0] for part in _METRIC_PART.finditer(old.text) if part["label"] in labels)
    return replace(correction, text=f"{correction.text}\n{kept}") if kept else correction


def _names(note: Note) -> list[frozenset[str]]:
    return [terms(name) for name in (note.topic, *note.details.get("synonyms", ()))]


def needs_an_editor(correction: Correction, notes: NoteRepository) -> bool:
    return notes.caller.role == "reader" and correction.kind != "preference"


def propose(message: str, correction: Correction, session: str, deps: Deps) -> Answer:
    old = corrected_by(correction, deps.notes)
    correction = keeping_the_rest(correction, deps.notes)
    text = f'Shall I remember this {correction.kind}, as "{correction.topic}"?\nNew: {correction.text}'
    if needs_an_editor(correction, deps.notes):
        text = f'Shall I send this to an editor, as a correction of "{old.topic if old else correction.topic}"?'
        text += f"\nNew: {correction.text}"
    elif old:
        change = lifecycle.dry_run_of(deps.notes, lambda: apply(correction, deps))
        held = sum(item.status == "needs_review" for item in change.affected)
        text = f'Shall I correct "{old.topic}"?\nNow: {old.text}\nNew: {correction.text}'
        text += (
            f"\n{counted(held, 'query or learning', 'queries and learnings')} built on it will go to review."
            * bool(held)
        )
    if not session:
        text += "\nThis question has no session to say yes in. Ask it in one, or use `recall memory correct`."
        return Answer(question=message, status="clarify", text=text)
    logged = PastAnswer(
        question=message, sql="", origin=PROPOSAL, source=deps.source, session=session, details=vars(correction)
    )
    deps.store.log_answer(replace(logged, cites=(old.id,) if old else ()))
    return Answer(question=message, status="clarify", text=f"{text}\nSay yes to apply it.", suggestions=["Yes", "No"])


def apply(correction: Correction, deps: Deps) -> Change:
    notes, schema = deps.notes, deps.database.schema()
    with notes.store.transaction():
        if old := corrected_by(correction, notes):
            new = corrected_note(old, None, correction.text, None, None, "", deps.author, schema)
            if correction.kind == "preference" and old.owner != notes.caller.person:
                return lifecycle.override(notes, old, replace(new, owner=notes.caller.person))
            return Change(old) if new.text == old.text else lifecycle.supersede(notes, old, new)
        note = new_note(
            correction.kind, correction.topic, correction.text, None, None, "", deps.author, deps.source, schema
        )
        change = lifecycle.remember(notes, note)
        # The rule was never written down, and so the queries that name its subject were written without it.
        return replace(change, affected=hold_dependents(notes, change.note, None, "was corrected"))
