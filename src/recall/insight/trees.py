"""Decision trees: of rules that someone stated, or learned from labelled rows. No rule is ever invented."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from recall.core.findings import Finding
from recall.core.queries import Result, Row
from recall.core.words import counted, name_words, terms, word_set
from recall.insight.cells import exact_text, is_number, spoken_name, spoken_text
from recall.insight.mermaid import label
from recall.insight.shape import shape_of
from recall.insight.subject import unsuitable

Rule = tuple[str, str]
"""A condition and its outcome. The condition of "otherwise" is empty."""

_IF = re.compile(
    r"\b(?:if|when) (?P<condition>(?:[^.;\n]|\.\d){2,200}?)(?:,? then |, |: | ?(?:->|=>|→) ?)"
    r"(?P<outcome>(?:(?!,? (?:else|otherwise)\b)[^.;\n]|\.\d){1,200})"
    r"|\b(?:otherwise|else)\b(?! if\b)[,:]? (?P<default>(?:[^.;\n]|\.\d){1,200})",
    re.IGNORECASE,
)
_CONDITION_WORDS = word_set("condition criteria criterion if rule when")
_OUTCOME_WORDS = word_set("action class decision label outcome result status target then verdict")
_MOST_RULES, _MOST_OUTCOMES, _MOST_VALUES, _DEPTH = 40, 10, 30, 3
_HINT = "Ask for rows with a column that holds each one's outcome, and name it; or state the rules as if ... then ..."


@dataclass(frozen=True)
class _Split:
    column: int
    value: Any
    is_threshold: bool

    def holds(self, row: Row) -> bool:
        cell = row[self.column]
        return bool(is_number(cell) and cell <= self.value if self.is_threshold else cell == self.value)


def read_rules(text: str) -> list[Rule]:
    rules = [(m["condition"] or "", (m["outcome"] or m["default"]).strip(" ,")) for m in _IF.finditer(text)]
    return rules if any(condition for condition, _ in rules) else []


def rules_diagram(rules: Sequence[Rule]) -> tuple[str, Finding]:
    """The rules are tried in order. Raises `unsuitable_rows`."""
    tests = [rule for rule in rules if rule[0]]
    if not 0 < len(tests) <= _MOST_RULES:
        raise unsuitable(f"A tree is drawn for 1 to {_MOST_RULES} rules, each with a condition.", _HINT)
    lines = ["flowchart TD"]
    for number, (condition, outcome) in enumerate(tests):
        lines += [f"  t{number}{{{label(condition, 80)}}}", f"  t{number} -->|yes| o{number}([{label(outcome, 80)}])"]
        lines.append(f"  t{number} -->|no| t{number + 1}")
    default = next((outcome for condition, outcome in rules if not condition), "No rule applies")
    lines.append(f"  t{len(tests)}([{label(default, 80)}])")
    return "\n".join(lines), Finding("tree", f"The tree tries {counted(len(tests), 'stated rule')} in order.")


def tree_diagram(result: Result, question: str = "", outcome: str = "") -> tuple[str, Finding]:
    """`outcome` names the column to predict. Raises `unsuitable_rows`."""
    words = [set(name_words(name)) for name in result.columns]
    if result.truncated:
        raise unsuitable("The rows were cut off, so the counts would be wrong.", "Filter them, or raise max_rows.")
    if len(words) > 1 and (tests := [c for c, own in enumerate(words) if own & _CONDITION_WORDS and "id" not in own]):
        ends = [column for column, own in enumerate(words) if own & _OUTCOME_WORDS and column != tests[-1]]
        if ends and len({row[tests[-1]] for row in result.rows}) == len(result.rows):
            return rules_diagram([(str(row[tests[-1]] or ""), exact_text(row[ends[0]])) for row in result.rows])
    target = _outcome_column(result, question, outcome)
    return _Learner(result, target).diagram()


def _outcome_column(result: Result, question: str, named: str) -> int:
    roles = shape_of(result).roles
    kinds = [{repr(row[column]) for row in result.rows if row[column] is not None} for column in range(len(roles))]
    fit = [c for c, role in enumerate(roles) if role in ("category", "measure") and 1 < len(kinds[c]) <= _MOST_OUTCOMES]
    if named:
        fit = [column for column in fit if result.columns[column].lower() == named.lower()]
        if not fit:
            raise unsuitable(f"The rows have no column {named[:80]} with 2 to {_MOST_OUTCOMES} outcomes.", _HINT)
        return fit[0]
    predicted = terms(re.split(r"\b(?:by|from|using|based on|given)\b", question)[0])

    def merit(column: int) -> tuple[bool, bool, bool]:
        name = result.columns[column]
        is_flag = {kind.strip("'").lower() for kind in kinds[column]} in ({"0", "1"}, {"true", "false"}, {"yes", "no"})
        is_few = len(kinds[column]) * 2 <= len(result.rows) and roles[column] == "category"
        is_named = bool(terms(name) & predicted) and (is_few or is_flag)
        return is_named, bool(_OUTCOME_WORDS & {*name_words(name)}), is_flag

    best = max(reversed(fit), key=merit, default=None)
    if best is None or not any(merit(best)):
        raise unsuitable("The rows have no outcome to learn from, so no tree was drawn.", _HINT)
    return best


class _Learner:
    """CART: each split is the one that most lowers the Gini impurity."""

    def __init__(self, result: Result, target: int) -> None:
        self._result = result
        self._target = target
        self._rows = [row for row in result.rows if row[target] is not None]
        self._roles = shape_of(result).roles
        self._smallest_leaf = max(1, len(self._rows) // 50)
        self._numbers = count()
        self._leaves: list[dict[str, Any]] = []

    def diagram(self) -> tuple[str, Finding]:
        lines = ["flowchart TD", *self._grow(self._rows, next(self._numbers), [])]
        name, right = self._result.columns[self._target], sum(leaf["right"] for leaf in self._leaves)
        if len(self._leaves) == 1:
            hint = "Add other columns."
            raise unsuitable(f"No other column tells anything about {name}, so no tree was drawn.", hint)
        text = (
            f"The tree was learned from {counted(len(self._rows), 'row')}, "
            f"and gives the right {spoken_name(name) or name} "
            f"for {right:,} of them. It describes these rows, and is no stated rule."
        )
        values = {"count": len(self._rows), "right": right, "leaves": self._leaves}
        return "\n".join(lines), Finding("tree", text, name, values)

    def _grow(self, rows: list[Row], node: int, path: list[str]) -> Iterator[str]:
        split = self._best_split(rows) if len(path) < _DEPTH else None
        if split is None or self._best_score(rows, _DEPTH - len(path)) <= self._commonest(rows)[1]:
            outcome, right = self._commonest(rows)
            self._leaves.append({"when": path, "outcome": outcome, "right": right, "count": len(rows)})
            yield f"  n{node}([{label(f'{spoken_text(outcome)[:40]} ({right:,} of {len(rows):,})')}])"
            return
        name = spoken_name(self._result.columns[split.column]) or self._result.columns[split.column]
        value = "empty" if split.value is None else exact_text(split.value)
        test = f"{name} {'≤' if split.is_threshold else 'is'} {value}"
        has_gaps = split.is_threshold and any(row[split.column] is None for row in rows)
        yield f"  n{node}{{{label(test + '?')}}}"
        for answer, side in zip(("yes", "no or empty" if has_gaps else "no"), self._sides(rows, split), strict=True):
            child = next(self._numbers)
            yield from self._grow(side, child, [*path, f"{test}: {answer}"])
            yield f"  n{node} -->|{answer}| n{child}"

    def _best_score(self, rows: list[Row], depth: int) -> int:
        """How many rows a tree of this depth gets right. A split that leads to no more is left out."""
        split = self._best_split(rows) if depth else None
        if split is None:
            return self._commonest(rows)[1]
        return sum(self._best_score(side, depth - 1) for side in self._sides(rows, split))

    def _commonest(self, rows: list[Row]) -> tuple[Any, int]:
        return Counter(row[self._target] for row in rows).most_common(1)[0]

    def _sides(self, rows: list[Row], split: _Split) -> tuple[list[Row], list[Row]]:
        return [row for row in rows if split.holds(row)], [row for row in rows if not split.holds(row)]

    def _best_split(self, rows: list[Row]) -> _Split | None:
        whole = Counter(row[self._target] for row in rows)
        best, best_purity = None, _purity(whole) + 1e-9
        for split, inside in self._candidates(rows):
            if self._smallest_leaf <= inside.total() <= len(rows) - self._smallest_leaf:
                purity = _purity(inside) + _purity(whole - inside)
                best, best_purity = (split, purity) if purity > best_purity else (best, best_purity)
        return best

    def _candidates(self, rows: list[Row]) -> Iterator[tuple[_Split, Counter[Any]]]:
        """Each split, with the outcomes of the rows for which it holds."""
        for column, role in enumerate(self._roles):
            if column == self._target or role not in ("measure", "category"):
                continue
            outcomes: dict[Any, Counter[Any]] = {}
            for row in (row for row in rows if role == "category" or is_number(row[column])):
                outcomes.setdefault(row[column], Counter())[row[self._target]] += 1
            if role == "measure":
                below: Counter[Any] = Counter()
                yield _Split(column, None, False), Counter(row[self._target] for row in rows if row[column] is None)
                for value in sorted(outcomes)[:-1]:
                    below = below + outcomes[value]
                    yield _Split(column, value, True), below
            elif len(outcomes) <= min(_MOST_VALUES, max(2, len(self._rows) / 2)):
                yield from ((_Split(column, value, False), inside) for value, inside in outcomes.items())


def _purity(outcomes: Counter[Any]) -> float:
    return sum(number * number for number in outcomes.values()) / outcomes.total()
