"""Asks a capable model what a message asks for, and for the queries."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from recall.agent.intent.model import as_read, as_schema_question
from recall.agent.retrieval.examples import with_closest_examples
from recall.agent.retrieval.first_page import first_page, names_at_first, names_that_fit
from recall.agent.retrieval.grounding import ground
from recall.agent.tools.toolbox import DESCRIBE_TABLES, Toolbox
from recall.agent.tools.toolboxes import Toolboxes
from recall.agent.writers.attempts import FailedAttempt
from recall.agent.writers.capable_model.blocks import with_databases
from recall.agent.writers.capable_model.dialogue import Dialogue, Looks
from recall.agent.writers.from_metrics import change_plan, metric_plan
from recall.agent.writers.model import ModelWriter
from recall.agent.writers.plans import NoPlan, Plan, Rival, Task, Tasks, Written
from recall.core.chat import Message, ToolCall
from recall.core.errors import RecallError, sendable_message
from recall.core.grounding import Grounding
from recall.core.intent import Intent
from recall.core.notes import sql_key
from recall.core.parts import JOINED
from recall.core.threads import cancellable
from recall.core.turns import Correction
from recall.core.words import terms
from recall.curation.drafts import checked_draft
from recall.prompts.replies import Block, Draft, json_object, labelled_block, read_draft
from recall.prompts.request import Page, disagreements, further_rules, other_tables, request_prompt
from recall.prompts.sql import retry_message
from recall.semantic.staleness import standing
from recall.sql.facts import query_facts

_MOST_REMINDERS = 4
_CHOSEN_METRIC = 0.85


@dataclass
class _Request:
    """What is kept from one write to the next."""

    dialogues: dict[str, Dialogue]
    """By the title of the query. Each branches off the untitled one, which wrote them all."""
    unseen_names: list[str]
    """The databases of whose tables the model has not even seen all the names."""
    knows_definitions: bool = False
    """Whether the model has been told that a query of its own disagrees with a metric. It is told once."""
    intent: Intent | None = None
    blocks: dict[str, Block] = field(default_factory=dict)


@dataclass
class CapableModelWriter(ModelWriter):
    _requests: dict[str, _Request] = field(default_factory=dict, init=False)

    writes_prose = True
    confidence = 0.7
    caveat = "A model wrote the query, and no person has verified it."

    async def write(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> Written:
        guess = grounding.intent.guess
        try:
            request, draft = await self._ask(grounding, failures)
            written = await self._understood(request, draft, grounding, failures)
        except RecallError as error:
            if not guess or error.code in ("cancelled", "bad_note"):
                raise
            return _correcting(grounding.intent, guess)  # A correction must not wait for a model that is down.
        if guess and not request.intent and _says_nothing_against(guess, draft, grounding):
            return _correcting(grounding.intent, guess)
        return written

    async def _ask(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> tuple[_Request, Draft]:
        if (request := self._requests.get(grounding.intent.question)) and failures:
            dialogue = request.dialogues.setdefault(grounding.task, replace(request.dialogues[""]))
            rejection = failures[-1].rejection(grounding, send_values=self.deps.send_rows)
            dialogue.add(retry_message(grounding, rejection))
            dialogue.prompt = replace(dialogue.prompt, vary=True)
            return request, await self._settled(request, dialogue, grounding)
        grounding = await self.with_examples_and_pages(grounding)
        request = await asyncio.to_thread(self._open, grounding, failures, whole=not self.deps.max_tables)
        try:
            return request, await self._settled(request, request.dialogues[""], grounding)
        except RecallError as error:
            if error.code != "model_context" or self.deps.max_tables:
                raise
        # This model's context is too small for the whole schema.
        request = await asyncio.to_thread(self._open, grounding, failures, whole=False)
        return request, await self._settled(request, request.dialogues[""], grounding)

    def _open(self, grounding: Grounding, failures: Sequence[FailedAttempt], *, whole: bool) -> _Request:
        # The databases share the room for tables.
        reachable, send_values = self.deps.reachable, self.deps.send_rows
        shares = [replace(each, schema_tokens=each.schema_tokens // len(reachable)) for each in reachable]
        further = (with_closest_examples(ground(grounding.intent, e, self.budget), e, self.budget) for e in shares[1:])
        firsts = [first_page(own, each, whole=whole) for own, each in zip([grounding, *further], shares, strict=True)]
        toolboxes = Toolboxes(self.deps, firsts)
        pages = [
            Page(box.grounding, names_at_first(box.grounding, each), box.offered_metrics(), each.description)
            for box, each in zip(toolboxes.by_name.values(), shares, strict=True)
        ]
        rejections = [failure.rejection(firsts[0], send_values=send_values) for failure in failures]
        notes, down = toolboxes.home.listed(toolboxes.notes), [each.name for each in self.deps.every if each.failure]
        prompt = request_prompt(pages, notes, down, rejections, send_values=send_values)
        dialogue = Dialogue(self.model, Looks(toolboxes, self.meter, self.trace), prompt)
        shown = ((page.grounding, len(page.grounding.tables) + len(page.others)) for page in pages)
        request = _Request({"": dialogue}, [each.database for each, count in shown if count < len(each.schema.tables)])
        self._requests[grounding.intent.question] = request
        return request

    async def _settled(self, request: _Request, dialogue: Dialogue, grounding: Grounding) -> Draft:
        """The model's reply, once it has been told whatever it should have known before giving it."""
        several = len(grounding.intent.parts) > 1
        draft = read_draft(await dialogue.reply(), expects_several=several)
        for _ in range(_MOST_REMINDERS):
            if not (reminder := await self._reminder(request, dialogue.looks, draft)):
                break
            dialogue.add(Message("user", reminder))
            draft = read_draft(await dialogue.reply(), expects_several=several)
        return draft

    async def _reminder(self, request: _Request, looks: Looks, draft: Draft) -> str:
        toolboxes = looks.toolboxes
        if draft.kind == "describe":
            return await looks.make(ToolCall("", DESCRIBE_TABLES.name, {"tables": draft.names}))
        if draft.kind == "unanswerable" and request.unseen_names:
            unseen, request.unseen_names = [toolboxes.by_name[name] for name in request.unseen_names], []
            return other_tables(
                await asyncio.to_thread(lambda: [n for b in unseen for n in names_that_fit(b.grounding, b.deps)])
            )
        if draft.kind == "correction":
            try:
                await self._correction(draft, toolboxes)
            except RecallError as error:
                return f"That cannot be kept. {sendable_message(error, self.deps.send_rows)} Reply again in full."
        if draft.kind in ("metrics", "why"):
            try:
                toolbox = await asyncio.to_thread(toolboxes.for_metrics, draft.text)
                await asyncio.to_thread(
                    toolbox.change_query if draft.kind == "why" else toolbox.metric_query, draft.text
                )
            except RecallError as error:
                return f"That cannot be compiled. {error.message} {error.hint} Reply again in full."
        return await asyncio.to_thread(_about_queries, request, draft)

    async def _correction(self, draft: Draft, toolboxes: Toolboxes) -> tuple[Correction, str]:
        """With the name of the database that it is about."""
        deps = toolboxes.for_correction(draft.text).deps
        return await cancellable(partial(checked_draft, draft.text, toolboxes.notes, deps.database)), deps.name

    async def _understood(
        self, request: _Request, draft: Draft, grounding: Grounding, failures: Sequence[FailedAttempt]
    ) -> Written:
        intent, looks = grounding.intent, request.dialogues[""].looks
        if draft.kind == "metrics":
            toolbox = looks.toolboxes.for_metrics(draft.text)
            query = await asyncio.to_thread(toolbox.metric_query, draft.text)
            block = labelled_block(toolbox.deps.catalog().compile(query).sql, json_object(draft.text))
            draft = Draft("sql", block.sql, (replace(block, database=toolbox.deps.name),))
        why = None if grounding.task else await asyncio.to_thread(self._why, request, draft, grounding)
        if draft.kind == "sql":
            written = self._plans(request, draft, grounding, failures)
            tasks = written.tasks if isinstance(written, Tasks) else [Task(draft.blocks[-1].title or "Also", written)]
            return Tasks([Task("Where the change is", why), *tasks]) if why else written
        if why:
            return why
        if request.blocks or grounding.outdated_sql:  # It has already taken the message for a question.
            return self.declined(draft)
        pending = intent.chat.last.proposal if intent.chat.last else None
        if draft.kind == "correction":
            correction, database = await self._correction(draft, looks.toolboxes)
            return _correcting(replace(intent, databases=(database,)), correction)
        if draft.kind == "schema":
            own = looks.toolboxes.with_tables(draft.names)[0].grounding
            return _reread(as_schema_question(replace(intent, databases=(own.database,)), draft.names, own.schema))
        # Only the person's own words can agree, and not something that the model has read in the data.
        if draft.kind in ("confirm", "cancel") and intent.chat.last and pending and not looks.made:
            settling = replace(
                intent, correction=pending, databases=(self.deps.of_source(intent.chat.last.source).name,)
            )
            return _reread(replace(settling, route="consent" if draft.kind == "confirm" else "refusal"))
        return self.declined(draft)

    def _why(self, request: _Request, draft: Draft, grounding: Grounding) -> Plan | None:
        """The change that the reply names, or else the last that the model had explained."""
        toolboxes = request.dialogues[""].looks.toolboxes
        explained = [(box, change) for box in toolboxes.by_name.values() for change in box.explained]
        if draft.kind == "why":
            change = (toolbox := toolboxes.for_metrics(draft.text)).change_query(draft.text)
        elif explained and draft.kind in ("sql", "unanswerable"):
            toolbox, change = explained[-1]
        else:
            return None
        if not draft.blocks:
            request.intent = as_read(grounding.intent, [labelled_block("", json_object(draft.text))])
        plan = self._as_chosen(change_plan(change, toolbox.deps.catalog()))
        return replace(
            plan, explanation=toolbox.explained.get(change), intent=request.intent, database=toolbox.deps.name
        )

    def _as_chosen(self, compiled: Plan) -> Plan:
        reasons = [*compiled.reasons, "A model chose the metric, its groups and its filters."]
        return replace(compiled, model=self.model.name, confidence=_CHOSEN_METRIC, reasons=reasons)

    def _plans(
        self, request: _Request, draft: Draft, grounding: Grounding, failures: Sequence[FailedAttempt]
    ) -> Plan | Tasks:
        toolboxes, task = request.dialogues[""].looks.toolboxes, grounding.task
        blocks = with_databases(draft.blocks, request.blocks.get(task) if task else None, toolboxes)
        if not task and any(block.show is not None for block in blocks):
            request.intent = as_read(grounding.intent, blocks)

        def plan(block: Block, title: str) -> Plan:
            # A repair need not say again what was said of the query that it mends.
            block = request.blocks[title] = block.after(request.blocks.get(title))
            notes, toolbox = dict(enumerate(toolboxes.notes, 1)), toolboxes.by_name.get(block.database, toolboxes.home)
            written = self.plan(block.sql, failures)
            if query := toolbox.compiled.get(sql_key(block.sql)):
                written = self._as_chosen(metric_plan(query, toolbox.deps.catalog()))
            own = [n for n in toolboxes.notes if n.source in ("", toolbox.deps.source) or block.database == JOINED]
            return replace(
                written,
                database=block.database,
                question="" if request.intent and request.intent.is_restated else self.in_full(block, grounding),
                intent=request.intent,
                page=replace(toolbox.grounding, notes=own),
                relied_on=None if block.notes is None else [notes[each] for each in block.notes if each in notes],
            )

        if len(blocks) > 1 and not task:
            parts = request.intent.parts if request.intent and len(request.intent.parts) == len(blocks) else ()
            own = dict(enumerate(parts))
            return Tasks([Task(each.title, plan(each, each.title), own.get(n)) for n, each in enumerate(blocks)])
        # Asked to repair one query of its plan, a model may send the whole plan again.
        block = next((each for each in blocks if each.title == task), blocks[-1])
        rivals = [Rival(each.sql, each.otherwise, each.database if self.deps.others else "") for each in draft.rivals]
        return replace(plan(block, task), rivals=rivals)


def _about_queries(request: _Request, draft: Draft) -> str:
    """The rules on their tables that the model has not seen, or else how they differ from the metrics."""
    toolboxes = request.dialogues[""].looks.toolboxes
    try:
        blocks = with_databases(draft.blocks, None, toolboxes)
    except RecallError:
        return ""  # It is told when the queries are planned.
    placed = [(block, box) for block in blocks if (box := toolboxes.by_name.get(block.database))]
    unseen = []
    for block, box in placed:
        read = map(box.grounding.schema.table, query_facts(block.sql, box.grounding.schema).tables)
        unseen += box.show_notes(list(filter(None, read)), only_rules=True)
    if unseen:
        return further_rules(unseen)
    faults = [] if request.knows_definitions else [fault for each in placed for fault in _disagreements(*each)]
    request.knows_definitions |= bool(faults)
    return disagreements(faults) if faults else ""


def _disagreements(block: Block, toolbox: Toolbox) -> Sequence[str]:
    if not toolbox.catalog or sql_key(block.sql) in toolbox.compiled:
        return ()
    return standing(block.title or block.question or toolbox.grounding.question, block.sql, (), toolbox.catalog).faults


def _says_nothing_against(guess: Correction, draft: Draft, grounding: Grounding) -> bool:
    """A bare query does not say how the message was read, unless it lists what the message names."""
    tables = (name for block in draft.blocks for name in query_facts(block.sql, grounding.schema).tables)
    lists_them = guess.kind == "preference" and any(terms(name) <= terms(grounding.question) for name in tables)
    return draft.kind in ("sql", "unanswerable") and not lists_them


def _correcting(intent: Intent, correction: Correction) -> NoPlan:
    return _reread(replace(intent, route="correction", correction=correction, guess=None))


def _reread(intent: Intent) -> NoPlan:
    return NoPlan("clarify", "The message does not ask for data.", intent=intent)
