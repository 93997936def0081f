"""A run's figures, its comparison with an earlier run, and its files."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

from recall.core.answers import confidence_band
from recall.core.notes import topic_key
from recall.core.records import now
from recall.evals.running import Graded
from recall.importers.text import bad_file, read_text

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Score:
    total: int
    passed: int
    accuracy: float
    tokens: int
    median_seconds: float
    p95_seconds: float

    @classmethod
    def of(cls, results: Sequence[Graded]) -> "Score":
        seconds, passed = sorted(each.seconds for each in results), sum(each.passed for each in results)
        median, slow = (seconds[math.ceil(share * len(seconds)) - 1] for share in (0.5, 0.95))
        return cls(len(results), passed, passed / len(results), sum(each.tokens for each in results), median, slow)


@dataclass(frozen=True)
class Comparison:
    """Of the questions that both runs asked."""

    compared: int
    passed_before: int
    regressions: list[str]
    fixes: list[str]


@dataclass(frozen=True)
class Earlier:
    passed: bool
    graded_by: list[str] | None


Baseline = Mapping[str, Earlier]
"""By each question's key."""


@dataclass(frozen=True)
class Report:
    model: str | None
    database: str
    at: datetime
    summary: Score
    by_category: Mapping[str, Score]
    by_confidence: Mapping[str, Score]
    by_origin: Mapping[str, Score]
    comparison: Comparison | None
    results: Sequence[Graded]


def report(results: Sequence[Graded], model: str | None, database: str, baseline: Baseline | None) -> Report:
    def by(label: Callable[[Graded], str | None]) -> dict[str, Score]:
        names = filter(None, dict.fromkeys(map(label, results)))
        return {name: Score.of([each for each in results if label(each) == name]) for name in names}

    by_confidence = by(lambda each: None if each.confidence is None else confidence_band(each.confidence))
    scores = Score.of(results), by(lambda each: each.category), by_confidence, by(lambda each: each.origin)
    return Report(model, database, now(), *scores, None if baseline is None else _compared(results, baseline), results)


def _compared(results: Sequence[Graded], baseline: Baseline) -> Comparison:
    pairs = [(baseline[key].passed, each) for each in results if (key := topic_key(each.question)) in baseline]
    regressions = [each.question for before, each in pairs if before and not each.passed]
    fixes = [each.question for before, each in pairs if each.passed and not before]
    return Comparison(len(pairs), sum(before for before, _ in pairs), regressions, fixes)


def graded_otherwise(results: Sequence[Graded], baseline: Baseline) -> int:
    pairs = ((baseline.get(topic_key(each.question)), each) for each in results)
    return sum(before.graded_by not in (None, each.graded_by) for before, each in pairs if before)


def read_baseline(path: Path) -> Baseline:
    """Raises `bad_file`."""
    try:
        results = json.loads(read_text(path))["results"]
        return {topic_key(each["question"]): Earlier(each["passed"] is True, each.get("graded_by")) for each in results}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise bad_file(path, None, "it is not an earlier run", "Give a file that `recall eval --out` wrote.") from None


def as_junit(run: Report) -> bytes:
    def element(parent: ElementTree.Element, tag: str, text: str = "", **values: object) -> ElementTree.Element:
        child = ElementTree.SubElement(
            parent, tag, {name: _NOT_XML.sub("?", str(value)) for name, value in values.items()}
        )
        child.text = _NOT_XML.sub("?", text) or None
        return child

    root, score, seconds = ElementTree.Element("testsuites"), run.summary, sum(each.seconds for each in run.results)
    counts = {"tests": score.total, "failures": score.total - score.passed, "errors": 0, "time": round(seconds, 3)}
    suite = element(root, "testsuite", "", name="recall eval", **counts)
    for each in run.results:
        case = element(suite, "testcase", classname=each.category, name=each.question, time=each.seconds)
        if not each.passed:
            element(case, "failure", f"{each.text}\n{each.sql or ''}".strip(), message=each.reason)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
