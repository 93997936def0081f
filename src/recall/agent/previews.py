"""What a model adds to a change in the memory. The change never depends on it, so its failures are passed over."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from recall.agent.deps import Deps
from recall.agent.pipeline import ground_question, task_runner
from recall.agent.runner import Done
from recall.agent.trace import SILENT
from recall.core.changes import Affected, Change
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.ports import Model
from recall.database.execution import execute_query
from recall.prompts.judging import judging_prompt, read_judgement
from recall.prompts.replies import whole_text

_MOST_PROPOSALS = 10


async def judge_conflicts(model: Model, note: Note, offered: Sequence[Note]) -> list[Note]:
    with suppress(RecallError):
        return read_judgement(whole_text(await model.reply(judging_prompt(note, offered))), offered)
    return []


async def with_proposals(change: Change, deps: Deps) -> Change:
    """Ask each affected question again as if the correction were made, and run the old query beside the new."""
    queries = [item for item in change.affected if item.kind in ("query", "example")][:_MOST_PROPOSALS]
    proposals = {item.id: await _proposal(item, change, deps) for item in queries}
    return replace(change, affected=[proposals.get(item.id, item) for item in change.affected])


async def _proposal(item: Affected, change: Change, deps: Deps) -> Affected:
    stale = {other.id for other in change.affected} | {change.replaced.id if change.replaced else ""}
    corrected = [change.note] if change.note else []
    with suppress(RecallError):
        item = replace(item, before=(await execute_query(item.sql or "", deps.database)).result)
        grounding = await ground_question(item.text, deps)
        grounding = replace(
            grounding,
            notes=[*corrected, *(note for note in grounding.notes if note.id not in stale)],
            rules=[*corrected, *(note for note in grounding.rules if note.id not in stale)],
            examples=[note for note in grounding.examples if note.id not in stale],
            stale=frozenset(stale),
            outdated_sql=item.sql or "",
        )
        outcome, *_ = await task_runner(deps, SILENT, reuse=()).run(grounding)
        item = replace(item, after=outcome.result) if isinstance(outcome, Done) else item
    return item
