"""Learns from a client that writes its own SQL: a failed query and the repair that follows it."""

import time
from collections import deque
from collections.abc import Sequence
from difflib import SequenceMatcher

from recall.agent.deps import Deps
from recall.agent.writers.attempts import MAX_REPAIRS, FailedAttempt, is_repairable
from recall.core.errors import RecallError
from recall.core.notes import Note
from recall.core.pii.text import scrub
from recall.core.words import words
from recall.memory.learning import keep_learned, learning_note
from recall.sql.lessons import draw_lesson

_PATIENCE_SECONDS = 600
# A client often looks at a table between a failure and its repair, and that look must not pass for the repair.
_LEAST_LIKENESS = 0.7


class RecentFailures:
    def __init__(self) -> None:
        self._failures: deque[tuple[float, FailedAttempt]] = deque(maxlen=MAX_REPAIRS + 1)

    def add(self, sql: str, error: RecallError) -> None:
        if is_repairable(error):
            self._failures.append((time.monotonic(), FailedAttempt(sql, error)))

    def repaired_by(self, sql: str) -> list[FailedAttempt]:
        """Takes them out, so that each teaches once."""
        repaired = [entry for entry in self._failures if _is_repair(entry[1].sql, sql)]
        for entry in repaired:
            self._failures.remove(entry)
        return [failure for when, failure in repaired if time.monotonic() - when < _PATIENCE_SECONDS]


def learn_from(failures: Sequence[FailedAttempt], sql: str, deps: Deps) -> list[Note]:
    schema = deps.database.schema()
    clean = [f for f in failures if not deps.database.policy.mask or scrub(f.sql + sql) == f.sql + sql]
    lessons = (draw_lesson(failure.sql, failure.error, sql, schema) for failure in clean)
    notes = [learning_note(lesson, "a client's query", schema, deps.source) for lesson in lessons if lesson]
    return [kept for note in notes if (kept := keep_learned(deps.notes, note))]


def _is_repair(failed: str, working: str) -> bool:
    before, after = words(failed)[:1000], words(working)[:1000]
    kept = sum(block.size for block in SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks())
    return "*" not in working.split()[1:2] and kept >= len(before) * _LEAST_LIKENESS
