"""A correction said in a chat. It is proposed, and changes nothing until the person says yes."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from recall.agent.answer.composing import Conclusion
from recall.agent.deps import Deps
from recall.agent.intent.offers import notes_behind, with_offer
from recall.agent.trace import Trace
from recall.core.answers import Answer
from recall.core.checks import Checks
from recall.core.errors import RecallError
from recall.core.events import MemoryChanged
from recall.core.intent import Chat, Intent
from recall.core.notes import Note
from recall.core.queries import Cancellation
from recall.core.turns import Correction
from recall.core.words import counted
from recall.curation.corrections import apply_correction, corrected_by
from recall.curation.numbers import with_numbers
from recall.curation.proposals import propose_correction
from recall.curation.statements import keeping_the_rest
from recall.insight.restatements import differences, rows_in_brief
from recall.prompts.sql import check_in_words

_MOST_SHOWN = 10
Answering = Callable[[Intent], Awaitable[Conclusion | Intent]]


async def respond(intent: Intent, session: str, deps: Deps, trace: Trace, answer: Answering) -> Conclusion:
    said = intent.correction
    assert said is not None
    if intent.route == "correction":
        return await asyncio.to_thread(_propose, intent, said, session, deps)
    return await _settle(intent, said, deps, trace, answer)


def dropped(conclusion: Conclusion) -> Conclusion:
    """Any reply but a yes ends a proposal, and the person is told so, whatever else they meant by it."""
    answer, said = conclusion.answer, "The correction was discarded, and nothing was changed."
    if answer.status in ("needs_model", "unanswerable") and not answer.question.endswith("?"):
        told = Answer(question=answer.question, status="answered", text=said, confidence=1)
        return Conclusion(told, replace(conclusion.intent, route="refusal"))
    return replace(conclusion, answer=replace(answer, text=f"{said}\n{answer.text}"))


def _propose(intent: Intent, said: Correction, session: str, deps: Deps) -> Conclusion:
    old = corrected_by(said, deps.notes)
    if old and not said.replaces:
        said = replace(keeping_the_rest(said, old), topic=old.topic, replaces=old.id)
    new = f"New: {said.text}{_in_words(said.check)}"
    text = f'Shall I remember this {said.kind}, as "{said.topic}"?\n{new}'
    if _needs_an_editor(said, deps):
        text = f'Shall I send this to an editor, as a correction of "{(old or said).topic}"?\n{new}'
    else:
        with deps.notes.transaction(dry_run=True):
            change = apply_correction(said, deps.notes, deps.database.schema())
        restated = [item for item in change.affected if item.status == "restated"][:_MOST_SHOWN]
        text = f'Shall I correct "{old.topic}"?\nNow: {old.text}{_in_words(old.check)}\n{new}' if old else text
        for item in with_numbers(restated, deps.database, Cancellation()):
            before, after = map(rows_in_brief, differences(item.before, item.after))
            text += f"\n{item.topic} would go from {before} to {after}."
        if held := sum(item.status == "needs_review" for item in change.affected):
            text += f"\n{counted(held, 'query or learning', 'queries and learnings')} built on it will go to review."
        text = "\n".join([text, *change.warnings])
    asking = Answer(question=intent.question, status="clarify", text=text, notes_used=[old] if old else [])
    if not session:
        text += "\nThis question has no session to say yes in. Ask it in one, or use `recall memory correct`."
        return Conclusion(replace(asking, text=text), intent)
    asking = replace(asking, text=f"{text}\nSay yes to apply it.", suggestions=["Yes", "No"])
    return Conclusion(asking if old else with_offer(asking, notes_behind(intent.chat, deps)), intent, proposal=said)


def _in_words(check: Checks | None) -> str:
    return f"\n{sentence}" if (sentence := check_in_words(check)) else ""


async def _settle(intent: Intent, said: Correction, deps: Deps, trace: Trace, answer: Answering) -> Conclusion:
    """After a yes, the last question is answered again."""

    def told(text: str, *notes: Note) -> Conclusion:
        reply = Answer(question=intent.question, status="answered", text=text, confidence=1, notes_used=[*notes])
        return Conclusion(reply, intent)

    if intent.route == "refusal":
        return told("Nothing was changed.")
    if _needs_an_editor(said, deps):
        await asyncio.to_thread(propose_correction, said, deps.notes)
        return told("It is waiting for an editor. Nothing changes until one accepts it.")
    change = await asyncio.to_thread(apply_correction, said, deps.notes, deps.database.schema())
    trace.emit(MemoryChanged(changed := [change.note] if change.note else []))
    done = f"{'Corrected' if change.replaced else 'Remembered'}: {said.text.splitlines()[0]}"
    done = "\n".join([done, *change.warnings, *filter(None, [change.patch])])
    if not intent.chat.answered:
        return told(done, *changed)
    *before, last = intent.chat.answered
    chat = Chat(None, tuple(before))
    try:
        asked = Intent(question=last.standalone, standalone=last.standalone, parts=last.parts, chat=chat)
        again = await answer(replace(asked, databases=(deps.of_source(last.source).name,)))
    except RecallError as error:
        message = f"{done} But the question could not be answered again. {error.message}"
        raise RecallError(error.code, message, error.hint) from error
    if isinstance(again, Intent):
        return told(done, *changed)
    return replace(again, answer=replace(again.answer, question=intent.question, text=f"{done}\n{again.answer.text}"))


def _needs_an_editor(said: Correction, deps: Deps) -> bool:
    return deps.notes.caller.role == "reader" and said.kind != "preference"
