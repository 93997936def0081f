"""How a server is used, and what would be most worth teaching it. All of it is read from the audit log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from recall.app.wiring import Wiring
from recall.core.access import AuditEntry
from recall.core.notes import topic_key

MOST_ENTRIES, _MOST_LESSONS = 200_000, 20
Need = Literal["marked_wrong", "failed", "frequent"]
_NEEDS: tuple[Need, ...] = ("marked_wrong", "failed", "frequent")
_ANSWERED = ("answered", "partial")


@dataclass(frozen=True)
class Tally:
    questions: int
    answered: int
    without_model: int
    """Of those answered."""
    origins: dict[str, int]
    prompt_tokens: int
    completion_tokens: int
    marked_right: int
    marked_wrong: int


@dataclass(frozen=True)
class DayUsage(Tally):
    day: str


@dataclass(frozen=True)
class PersonUsage(Tally):
    person: str
    tenant: str


@dataclass(frozen=True)
class Lesson:
    question: str
    need: Need
    times: int
    sql: str
    """The last that was tried for it, if any."""


@dataclass(frozen=True)
class UsageReport:
    total: Tally
    days: list[DayUsage]
    people: list[PersonUsage]
    """Only for an admin."""
    teach_next: list[Lesson]
    truncated: bool


def usage_report(wiring: Wiring, days: int) -> UsageReport:
    caller, named = wiring.caller, wiring.configuration.settings.time_zone
    caller.require("editor", "see the usage")
    zone = ZoneInfo(named) if named else UTC
    start = datetime.combine(datetime.now(zone).date() - timedelta(days - 1), time(), zone).astimezone(UTC)
    entries = wiring.store.audit_since(start, ("ask", "feedback"), MOST_ENTRIES)
    own = [entry for entry in entries if entry.tenant == caller.tenant]
    seen = entries if caller.is_operator else own
    by_day: dict[str, list[AuditEntry]] = defaultdict(list)
    by_person: dict[tuple[str, str], list[AuditEntry]] = defaultdict(list)
    for entry in seen:
        by_day[entry.at.astimezone(zone).date().isoformat()].append(entry)
        by_person[entry.who, entry.tenant].append(entry)
    people = [PersonUsage(**vars(_tally(each)), person=who, tenant=tenant) for (who, tenant), each in by_person.items()]
    in_use = wiring.all_notes.select(["query", "metric"])
    taught = {note.key: note.changed_at for note in in_use if note.kind == "query"}
    defined = max((note.changed_at for note in in_use if note.kind == "metric"), default=start)
    return UsageReport(
        _tally(seen),
        [DayUsage(**vars(_tally(by_day[day])), day=day) for day in sorted(by_day)],
        sorted(people, key=lambda each: -each.questions) if caller.role == "admin" else [],
        _lessons(own, taught, defined),
        len(entries) == MOST_ENTRIES,
    )


def _tally(entries: Sequence[AuditEntry]) -> Tally:
    asked = [entry.detail for entry in entries if entry.action == "ask"]
    answered = [each for each in asked if each.get("status") in _ANSWERED]
    judged = (entry for entry in reversed(entries) if entry.action == "feedback")
    latest = {(entry.who, entry.detail.get("answer", entry.id)): entry.detail.get("status") for entry in judged}
    verdicts = Counter(latest.values())
    tokens = [each.get("tokens", (0, 0)) for each in asked]
    return Tally(
        questions=len(asked),
        answered=len(answered),
        without_model=sum(each.get("model_calls") == 0 for each in answered),
        origins=dict(Counter(each["origin"] for each in answered if each.get("origin"))),
        prompt_tokens=sum(each[0] for each in tokens),
        completion_tokens=sum(each[1] for each in tokens),
        marked_right=verdicts["right"],
        marked_wrong=verdicts["wrong"],
    )


def _lessons(entries: Iterable[AuditEntry], taught: Mapping[str, datetime], defined: datetime) -> list[Lesson]:
    """`entries` has the latest first. `defined` is when a metric last changed."""
    by_question: dict[str, list[AuditEntry]] = defaultdict(list)
    for entry in entries:
        if (question := _question(entry)) and entry.detail["status"] not in ("cancelled", "clarify"):
            by_question[topic_key(question)].append(entry)
    found = (_lesson(own, taught.get(key), defined) for key, own in by_question.items())
    lessons = sorted(filter(None, found), key=lambda each: -each.times)
    return [each for need in _NEEDS for each in [own for own in lessons if own.need == need][:_MOST_LESSONS]]


def _question(entry: AuditEntry) -> str:
    return str(entry.detail.get("asked" if entry.action == "ask" else "question", ""))


def _lesson(entries: Sequence[AuditEntry], taught: datetime | None, defined: datetime) -> Lesson | None:
    last, times = entries[0].detail, sum(entry.action == "ask" for entry in entries)
    origin = next((entry.detail.get("origin") for entry in entries if entry.action == "ask"), None)
    verdict = next((entry for entry in entries if entry.action == "feedback"), None)
    asked_at = next((e.at for e in entries if verdict and e.action == "ask" and e.at <= verdict.at), entries[-1].at)
    settled = taught or (defined if origin == "metric" else None)
    # A reader's verdict changes nothing, so the same answer is given until an editor has acted.
    is_wrong = verdict and verdict.detail["status"] == "wrong" and not (settled and settled > asked_at)
    if not is_wrong and (taught or last.get("origin") in ("verified", "metric", "schema")):
        return None
    has_failed = entries[0].action == "ask" and last["status"] not in _ANSWERED
    need: Need = "marked_wrong" if is_wrong else "failed" if has_failed else "frequent"
    sql = next((each for entry in entries for each in reversed(entry.detail["sql"])), "")
    return Lesson(_question(entries[0]), need, times, sql) if need != "frequent" or times > 1 else None
