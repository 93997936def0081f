"""An answer's text: a model's, once it is checked against the rows, or else one that code writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from recall.agent.answer.artifacts import Artifacts, Section
from recall.agent.retrieval.values import named_values
from recall.agent.runner import Done
from recall.agent.writers.order import Writers
from recall.core.errors import RecallError
from recall.core.intent import Intent
from recall.core.notes import Note
from recall.core.payloads import CachePayload
from recall.core.queries import AnswerWarning, Result
from recall.core.words import words
from recall.insight.stated_numbers import stated_numbers
from recall.insight.summary import summarize, summarize_simply
from recall.insight.verify import sentences, untraced
from recall.memory.repository import text_digest
from recall.prompts.prose import prose_prompt
from recall.prompts.replies import holds_sql, whole_text
from recall.sql.facts import query_facts


@dataclass(frozen=True)
class Wording:
    lines: list[str]
    prose: str = ""
    """What a model wrote of these rows."""
    warnings: list[AnswerWarning] = field(default_factory=list)


async def word_answer(intent: Intent, made: Artifacts, cited: Iterable[Note], writers: Writers) -> Wording:
    prose, warnings = await _prose(intent, made, cited, writers)
    earlier = [] if prose or intent.route == "explain" else _said_before(made)
    lines = [prose] if prose else [_told(each, simply=intent.route == "explain") for each in made.sections]
    if not prose and (kept := _kept_prose(made)) and not intent.is_repeat:
        lines, earlier = [kept], []
    caveats = (text for section in made.sections for text in section.caveats if text not in " ".join(lines))
    return Wording([*lines, *filter(None, [" ".join(dict.fromkeys(caveats))]), *earlier], prose or "", warnings)


def rows_digest(result: Result) -> str:
    return text_digest(repr((result.columns, result.rows)))


def _told(section: Section, *, simply: bool) -> str:
    """The answer to one query in words, written by code."""
    result = section.done.result
    trend = [finding for finding in section.unasked if finding.kind == "trend"] if len(result.columns) == 2 else []
    subject = section.analyzer.about(section.done.plan.question or section.done.grounding.question).subject
    text = " ".join(finding.text for finding in section.asked or trend) or summarize(subject)
    text = summarize_simply(section.asked or section.unasked) or text if simply else text
    return f"{result.title.rstrip('?.')}: {text}" if result.title else text


def _kept_prose(made: Artifacts) -> str:
    """The first answer's text, if a cached query was asked the same question and has given the same rows."""
    if len(made.sections) != 1:
        return ""
    (section,) = made.sections
    if (match := section.done.plan.match) is None or match.new_values or match.is_reworded or section.asked:
        return ""
    kept = match.note.payload_as(CachePayload)
    return kept.prose if kept.rows_digest == rows_digest(section.done.result) else ""


def _said_before(made: Artifacts) -> list[str]:
    """What else a cached query's first answer said. Nothing can tell if it still holds, so it is quoted, and dated."""
    lines = []
    for section in made.sections:
        if match := section.done.plan.match:
            about, results = match.note.text, [section.done.result]
            own = sentences(match.note.payload_as(CachePayload).prose)
            if holding := [each for each in own if not untraced(each, about, results) and _adds_to(each, about)]:
                lines.append(
                    f'On {match.note.created_at:%Y-%m-%d}, the answer to "{about}" also said: {" ".join(holding)}'
                )
    return lines


def _adds_to(sentence: str, question: str) -> bool:
    """One with figures of its own only tells the rows, which code has just told afresh."""
    return {each.text for each in stated_numbers(sentence)} <= {each.text for each in stated_numbers(question)}


def _background(done: Sequence[Done], cited: Iterable[Note]) -> list[str]:
    """What may tell the unit of a figure: the notes that were used, and the comments on the columns that were read."""
    lines = [note.gist for note in cited if not note.sql and note.kind != "learning"]
    for each in (each for each in done if each.plan.origin == "model"):
        schema = each.grounding.schema
        for read in query_facts(each.plan.sql, schema).dependencies:
            column = table.column(read.column) if (table := schema.table(read.table)) else None
            lines += [f"{column.name}: {column.comment}"] if column and column.comment else []
    return list(dict.fromkeys(lines))


async def _prose(
    intent: Intent, made: Artifacts, cited: Iterable[Note], writers: Writers
) -> tuple[str | None, list[AnswerWarning]]:
    """The model's wording, or None where code should write it. A stored query is answered with no model at all."""
    done, results, simply = [each.done for each in made.sections], made.results, intent.route == "explain"
    is_wanted = simply or any(each.plan.model and each.plan.origin != "cache" for each in done)
    writer, may_see_rows = writers.model, writers.deps.send_rows and any(result.rows for result in results)
    if not (is_wanted and writer and writer.writes_prose and may_see_rows):
        return None, []
    question = intent.standalone if intent.follows else intent.question
    question += f" (their words: {intent.typed})" if intent.follows and intent.typed and not intent.is_repeat else ""
    background = _background(done, cited)
    try:
        prompt = prose_prompt(question, results, made.findings, background, simply=simply)
        text = whole_text(await writers.meter.ask(writer.model, prompt))
    except RecallError as error:
        # The rows are in hand, and are worth more than the wording.
        return None, [AnswerWarning("prose_replaced", f"The wording was built from the rows. {error.message}")]
    if holds_sql(text):
        return None, []
    named = (value.value for each in done for value in named_values(f"- {text}", each.grounding.profiles))
    if untraced(
        text,
        f"{question} {intent.question} {_units_in(background)}",
        results,
        made.findings,
        [v for v in named if not v.islower()],
    ):
        message = "The wording was built from the rows, because the model's own had a number or a name that they lack."
        return None, [AnswerWarning("prose_replaced", message)]
    return text, []


def _units_in(background: Sequence[str]) -> str:
    """Its words may be used, as "US dollars" is. Its numbers are not this answer's."""
    return " ".join(word for line in background for word in words(line) if not word.isdigit())
