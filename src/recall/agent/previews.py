"""What a model would be shown for a question, how it would draft a correction, and what it would write after one.

Nothing is kept.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace

from recall.agent.deps import Deps
from recall.agent.retrieval.examples import with_closest_examples
from recall.agent.retrieval.grounding import ground
from recall.agent.routing import read_and_route
from recall.agent.runner import Done, Runner
from recall.agent.trace import SILENT
from recall.agent.usage import UsageMeter
from recall.agent.writers.order import choose_writers
from recall.agent.writers.plans import NoPlan
from recall.core.changes import Affected, Change
from recall.core.errors import RecallError
from recall.core.grounding import Grounding
from recall.core.intent import Chat, Intent, clean_question, printable
from recall.core.parts import Part
from recall.core.turns import Correction, Turn

_MOST_PROPOSALS = 10


async def ground_question(question: str, deps: Deps) -> Grounding:
    """Steps 1 to 4, for a question outside any chat, with the examples that a model would be shown."""
    intent = await read_and_route(clean_question(question), "", deps)
    deps = deps.at(intent.database)
    budget = choose_writers(deps, UsageMeter(SILENT.spend), SILENT).budget
    return await asyncio.to_thread(lambda: with_closest_examples(ground(intent, deps, budget), deps, budget))


async def draft_correction(past: Turn, words: str, topic: str | None, deps: Deps) -> Correction | None:
    """None unless a capable model takes the words for a change to a note."""
    writers = choose_writers(deps, UsageMeter(SILENT.spend), SILENT)
    if not (writers.model and writers.model.writes_prose):
        return None
    about = f' Change the note "{topic}".' if topic else ""
    message = printable(f"That answer is wrong, and I want to correct it for good.{about} {words}")
    text = f"{past.standalone} {words}"
    intent = Intent(question=message, standalone=text, parts=(Part(text),), chat=Chat(answered=(past,)))
    written = await writers.model.write(await asyncio.to_thread(ground, intent, deps, writers.budget), [])
    return written.intent.correction if isinstance(written, NoPlan) and written.intent else None


async def with_proposals(change: Change, deps: Deps) -> Change:
    """Ask the model each affected question that code could not rewrite, as if the correction were made."""
    queries = [item for item in change.affected if item.kind == "query" and not item.after][:_MOST_PROPOSALS]
    proposals = {item.id: await _proposal(item, change, deps) for item in queries}
    return replace(change, affected=[proposals.get(item.id, item) for item in change.affected])


async def _proposal(item: Affected, change: Change, deps: Deps) -> Affected:
    stale = {other.id for other in change.affected} | {change.replaced.id if change.replaced else ""}
    corrected = [change.note] if change.note else []
    with suppress(RecallError):  # The correction does not depend on it.
        grounding = await ground_question(item.text, deps)
        grounding = replace(
            grounding,
            notes=[*corrected, *(note for note in grounding.notes if note.id not in stale)],
            rules=[*corrected, *(note for note in grounding.rules if note.id not in stale)],
            examples=[note for note in grounding.examples if note.id not in stale],
            stale=frozenset(stale),
            outdated_sql=item.sql or "",
        )
        only_the_model = replace(choose_writers(deps, UsageMeter(SILENT.spend), SILENT), by_code=())
        outcome, *_ = await Runner(only_the_model, SILENT).run(grounding)
        item = replace(item, after=outcome.result) if isinstance(outcome, Done) else item
    return item
