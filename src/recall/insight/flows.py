"""A process flow, from rows of transitions or of events."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from recall.core.findings import Finding
from recall.core.queries import Result
from recall.core.words import name_words, word_set
from recall.insight.cells import exact_text, is_number, spoken_text
from recall.insight.mermaid import label
from recall.insight.shape import Shape, shape_of
from recall.insight.subject import unsuitable

_BEFORE = word_set("before from old origin prev previous prior source src")
_AFTER = word_set("after dest destination dst new next target to")
STATE_WORDS = word_set("action activity event phase stage state status step")
_ORDER_WORDS = word_set("index order position rank seq sequence step")
_MOST_STATES, _MOST_TRANSITIONS, _MOST_TOLD = 40, 200, 6
_STOPPED = "no further step"
_HINT = "Ask for each from-state, to-state and their count; or for events, as an id, a state and a time."

Transitions = Mapping[tuple[Any, Any], float]
"""How often each state followed another. The first state of a journey follows None."""


def transition_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """The places of a pair such as from_status and to_status."""
    split = [set(name_words(name)) for name in names]
    pairs = [
        (one, other)
        for one, before in enumerate(split)
        for other, after in enumerate(split)
        if one != other and before & _BEFORE and (after - _AFTER == before - _BEFORE or after == before - _BEFORE)
    ]
    return max(pairs, key=lambda pair: bool(split[pair[0]] & STATE_WORDS), default=None)


def flow_diagram(result: Result) -> tuple[str, Finding]:
    """Raises `unsuitable_rows`."""
    if result.truncated:
        hint = "Count the transitions in SQL."
        raise unsuitable("The rows were cut off, so their probabilities would be wrong.", hint)
    transitions, are_counts = _transitions(result, shape_of(result)) if result.rows else ({}, True)
    moving = {before for before, after in transitions if after is not None}
    # Those that stopped where others went on count too, or every funnel would show 100%.
    transitions = {
        (before, _STOPPED if after is None else after): weight
        for (before, after), weight in transitions.items()
        if weight > 0 and (after is not None or (before is not None and before in moving))
    }
    states = list(dict.fromkeys(state for pair in _in_order(transitions) for state in pair))
    if not transitions:
        raise unsuitable("The rows hold no transitions between states.", _HINT)
    if len(states) > _MOST_STATES or len(transitions) > _MOST_TRANSITIONS:
        message = f"A flow is drawn for up to {_MOST_STATES} states and {_MOST_TRANSITIONS} transitions."
        raise unsuitable(message, "Group the states, or leave out the rare ones.")
    leaving: dict[Any, float] = defaultdict(float)
    for (before, _), weight in transitions.items():
        leaving[before] += weight
    names = {state: f"s{number}" for number, state in enumerate(states)}
    lines = ["flowchart LR"]
    for state, name in names.items():
        text = label("Start" if state is None else exact_text(state))
        lines.append(f"  {name}[{text}]" if state is not None and state in leaving else f"  {name}([{text}])")
    steps = []
    for before, after in _in_order(transitions):
        weight = transitions[before, after]
        percent = 100 * weight / (leaving[before] if are_counts else 1 if max(transitions.values()) <= 1 else 100)
        steps.append({"from": before, "to": after, "count": weight if are_counts else None, "percent": percent})
        count = f" ({spoken_text(weight)})" if are_counts else ""
        lines.append(f'  {names[before]} -->|"{percent:.1f}%{count}"| {names[after]}')
    return "\n".join(lines), Finding("flow", _told(steps), "", {"transitions": steps})


def _transitions(result: Result, shape: Shape) -> tuple[Transitions, bool]:
    """And whether the weights are counts, rather than shares."""
    found: dict[tuple[Any, Any], float] = defaultdict(int)
    if pair := transition_columns(result.columns) or _overlapping_pair(result, shape):
        numbers = [column for column in shape.of("measure") if column not in pair]
        # Rows that repeat a pair are single transitions, whatever amounts they carry.
        is_counted = len({(row[pair[0]], row[pair[1]]) for row in result.rows}) == len(result.rows)
        weight = min(numbers, key=lambda c: shape.adds(c) is False) if numbers and is_counted else None
        for row in result.rows:
            amount = 1 if weight is None else row[weight]
            amount = (amount if isinstance(amount, int) else float(amount)) if is_number(amount) else 0
            found[row[pair[0]], row[pair[1]]] += amount
        return found, shape.adds(weight) is not False
    return _from_events(result, shape), True


def _overlapping_pair(result: Result, shape: Shape) -> tuple[int, int] | None:
    states = [column for column in shape.of("category") if STATE_WORDS & {*name_words(result.columns[column])}]
    if len(states) == 1 and shape.of("time"):
        return None
    values = {column: {row[column] for row in result.rows} - {None} for column in shape.of("category")}
    return next(((a, b) for a in values for b in values if a < b and values[a] & values[b]), None)


def _from_events(result: Result, shape: Shape) -> Transitions:
    words = [set(name_words(name)) for name in result.columns]
    state = max(shape.of("category"), key=lambda column: (bool(words[column] & STATE_WORDS), column), default=None)
    counters = [c for c in shape.of("measure", "identifier") if words[c] & _ORDER_WORDS and "id" not in words[c]]
    order = next(iter(shape.of("time") or counters), None)
    repeating = [
        column
        for column in (*shape.of("identifier"), *shape.of("category", "measure"))
        if column not in (state, order) and len({row[column] for row in result.rows}) < len(result.rows)
    ]
    if state is None or order is None or not repeating:
        raise unsuitable("The rows hold neither transitions nor events in order.", _HINT)
    # Of an order's id and its shop's, the order's has more values.
    ids = [column for column in repeating if shape.roles[column] == "identifier"] or repeating[:1]
    entity = max(ids, key=lambda column: len({row[column] for row in result.rows}))
    latest: dict[Any, Any] = {}
    found: Counter[tuple[Any, Any]] = Counter()
    for row in sorted((row for row in result.rows if None not in (row[order], row[state])), key=lambda row: row[order]):
        found[latest.get(row[entity]), row[state]] += 1
        latest[row[entity]] = row[state]
    return found + Counter((last, None) for last in latest.values())


def _in_order(transitions: Transitions) -> list[tuple[Any, Any]]:
    """From the start onwards, the commonest first."""
    pairs = sorted(transitions, key=lambda pair: -transitions[pair])
    reached = {after for _, after in pairs}
    states = list(dict.fromkeys(before for before, _ in pairs if before not in reached)) or [p[0] for p in pairs[:1]]
    for state in states:
        states += [after for before, after in pairs if before == state and after not in states]
    return sorted(pairs, key=lambda pair: states.index(pair[0]) if pair[0] in states else len(states))


def _told(steps: Sequence[Mapping[str, Any]]) -> str:
    onward: dict[Any, list[str]] = defaultdict(list)
    for step in steps:
        if step["from"] is not None:
            onward[step["from"]].append(f"{step['percent']:.1f}% to {spoken_text(step['to'], 'id')}")
    told = [f"From {spoken_text(state, 'id')}, {' and '.join(ways[:3])}." for state, ways in onward.items()]
    return " ".join(told[:_MOST_TOLD]) or "Nothing moved on from its first state."
