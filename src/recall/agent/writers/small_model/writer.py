"""Asks a small model, and makes up by code for what it lacks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from recall.agent.retrieval.budget import Budget
from recall.agent.retrieval.tables import Choice
from recall.agent.retrieval.values import telling
from recall.agent.writers.attempts import FailedAttempt, schema_terms
from recall.agent.writers.model import REPAIR_COST, ModelWriter
from recall.agent.writers.plans import NoPlan, Plan, Written
from recall.agent.writers.small_model.forks import forks, likelihood
from recall.agent.writers.small_model.prompt import MISSING, short_prompt
from recall.agent.writers.small_model.voting import Candidate, tried, weight_of, winners
from recall.core.chat import Prompt, Reply
from recall.core.errors import RecallError
from recall.core.events import ToolCalled
from recall.core.grounding import Grounding
from recall.core.queries import Cancellation
from recall.core.schema import NamedValue, Schema, Table, TableProfile
from recall.core.threads import cancellable
from recall.core.words import terms
from recall.database.probing import DatabaseProbe
from recall.prompts.replies import read_draft
from recall.prompts.schema import one_line
from recall.sql.autofix.run import Fixed, autofix
from recall.sql.lints.base import Lint

_MOST_TABLES, _MOST_COLUMNS, _WHOLE_SCHEMA_COLUMNS = 6, 24, 60
# The probability of a whole query, from which it is mostly right. Each further candidate takes seconds.
_SURE, _MOST_FORKS = 0.1, 2
_SURE_GAIN = 0.25
# Words that rank things without saying by what.
_JUDGEMENTS = terms("best worst top good bad better worse important")


class SmallBudget(Budget):
    """It reads about 35 tokens a second, is easily distracted, and copies an example whether it fits or not."""

    note_characters = 900
    least_note_score = 0.4
    least_example_likeness = 0.55
    puts_values_in_examples = True

    def tables(self, choice: Choice, schema: Schema, most: int) -> list[Table]:
        """What the question needs, and further tables only while the prompt stays short.

        A small schema is shown whole: it is then the same for every question, and the model reads it only once.
        """
        if len(schema.tables) <= most and sum(len(table.columns) for table in schema.tables) <= _WHOLE_SCHEMA_COLUMNS:
            return list({table.sql_name: table for table in (*choice.ranked, *schema.tables)}.values())
        tables = choice.ranked[: min(choice.needed, _MOST_TABLES)]
        for table in choice.ranked[len(tables) :]:
            if sum(len(each.columns) for each in (*tables, table)) > _MOST_COLUMNS:
                break
            tables.append(table)
        return tables[:most]

    def values(self, values: list[NamedValue], profiles: Mapping[str, TableProfile]) -> list[NamedValue]:
        """Each in one place, since it would use every place that it is told of."""
        return list({value.value.lower(): value for value in reversed(telling(values, profiles))}.values())[::-1]


class SmallModelWriter(ModelWriter):
    budget = SmallBudget()
    writes_prose = False
    confidence = 0.35
    caveat = "A small local model wrote the query, and such a model is often wrong: read the SQL."

    async def write(self, grounding: Grounding, failures: Sequence[FailedAttempt]) -> Written:
        if refusal := _declined(grounding):
            return refusal
        if failures and failures[-1].fixed_sql:
            return self.plan(failures[-1].fixed_sql, failures)
        page = await self.with_examples_and_pages(grounding)
        rejections = [failure.rejection(page, send_values=self.deps.send_rows) for failure in failures]
        prompt = short_prompt(page, rejections, send_values=self.deps.send_rows)
        reply = await self.meter.ask(self.model, prompt)
        if reply.text.startswith(prompt.opening + MISSING):
            missing = one_line(reply.text.partition(MISSING)[2].partition("\n")[0], 100).rstrip(".")
            if not terms(missing) <= schema_terms(page.schema) | terms(" ".join(v.value for v in page.values)):
                text = f"The database does not seem to hold what this needs: {missing}."
                return NoPlan("unanswerable", text, self.model.name)
            reply = await self.meter.ask(self.model, prompt := replace(prompt, starts=("SELECT",)))
        if (draft := read_draft(reply)).kind != "sql":
            return self.declined(draft)
        first = await cancellable(partial(self._fixed, draft.text, page))
        candidates = [Candidate(first, likelihood(reply.tokens) if reply.tokens else 0)]
        if candidates[0].weight < _SURE and not failures and forks(reply.tokens):
            candidates = await self._with_others(first, prompt, reply, page)
        plan = self._chosen(candidates, failures)
        return replace(plan, page=page, question=self.in_full(replace(draft.blocks[-1], sql=plan.sql), page))

    def plan(self, sql: str, failures: Sequence[FailedAttempt]) -> Plan:
        return replace(super().plan(sql, failures), by_small_model=True)

    def may_repair(self, failures: Sequence[FailedAttempt]) -> bool:
        """It is asked again only once, since a third try is seldom better. A rule is worth insisting on."""
        asked_again = sum(not each.fixed_sql and each.error.code != "rule_violated" for each in failures)
        return asked_again <= 1 and super().may_repair(failures)

    def can_repair(self, lint: Lint) -> bool:
        """Told that a value is absent, it would put in any other."""
        return bool(lint.fix) or lint.code != "unknown_value"

    def _fixed(self, sql: str, page: Grounding, stop: Cancellation) -> Fixed:
        """Told of a fault, it mostly repeats it, and takes seconds to. Code fixes what it can first."""
        earlier = [page.outdated_sql, page.intent.follows.sql if page.intent.follows else ""]
        shown = " ".join([*earlier, *(f"{note.text} {note.sql or ''}" for note in (*page.notes, *page.examples))])
        return autofix(sql, page.question, page.schema, page.values, DatabaseProbe(self.deps.database, stop), shown)

    async def _with_others(self, first: Fixed, prompt: Prompt, reply: Reply, page: Grounding) -> list[Candidate]:
        """The model goes on from where it nearly wrote something else, unless that could not win."""
        candidates = [await self._tried(first, likelihood(reply.tokens), page)]
        for fork in forks(reply.tokens)[:_MOST_FORKS]:
            if fork.likelihood <= weight_of(winners(candidates)):
                continue
            with suppress(RecallError):  # The first query is in hand.
                other = await self.meter.ask(self.model, replace(prompt, opening=prompt.opening + fork.text, starts=()))
                query = await cancellable(partial(self._fixed, read_draft(other).text, page))
                candidates.append(await self._tried(query, fork.likelihood * likelihood(other.tokens), page))
        return candidates

    async def _tried(self, query: Fixed, weight: float, page: Grounding) -> Candidate:
        self.trace.emit(ToolCalled("run_query", query.sql))
        return await cancellable(partial(tried, query, weight, page, self.deps.database))

    def _chosen(self, candidates: Sequence[Candidate], failures: Sequence[FailedAttempt]) -> Plan:
        won = winners(candidates)
        plan, faults = self.plan(won[0].query.sql, failures), won[0].query.faults
        confidence, reasons = plan.confidence, [*plan.reasons]
        if faults:
            confidence -= REPAIR_COST
            reasons = [self.caveat, f"Code fixed it from the schema: {'; '.join(faults)}."]
        if candidates[1:]:
            reasons.append(f"The model wrote {len(candidates)} queries, and {len(won)} of them gave these rows.")
        if weight_of(won) >= _SURE and not (failures or faults):
            confidence += _SURE_GAIN
            reasons.append("The model wrote it with little hesitation.")
        return replace(plan, confidence=confidence, reasons=reasons)


def _declined(grounding: Grounding) -> NoPlan | None:
    """It writes a query for anything, so code decides for it when there should be none."""
    asked = {term for term in terms(grounding.question) if not term.isdigit()}
    names = ", ".join(table.sql_name for table in grounding.schema.tables[:12])
    subjects, follows = asked - _JUDGEMENTS, grounding.intent.follows
    if not subjects and not follows:
        return NoPlan("clarify", f"What would you like to know about? The tables include {names}.")
    if not grounding.is_on_topic:
        return NoPlan("unanswerable", f"Nothing in this database matches the question. Its tables include {names}.")
    only_names_a_table = any(subjects <= terms(table.name) for table in grounding.tables)
    is_defined = grounding.examples or follows or any(asked & _JUDGEMENTS & n.terms for n in grounding.notes)
    if asked & _JUDGEMENTS and only_names_a_table and not is_defined:
        return NoPlan("clarify", "By which measure should they be ranked? Name a total, a count or a column.")
    return None
