"""Prometheus metrics, counted from the events of each question. No label holds anything that a user wrote."""

from collections.abc import Collection, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest

from recall.core.answers import AnswerStatus, Origin
from recall.core.events import Phase
from recall.core.notes import LEARNING_KINDS, Note
from recall.telemetry.runs import Run

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160)
_LAYERS: Mapping[Phase, Mapping[str, Collection[str]]] = {
    "search_knowledge": {
        "table_usage": ("table", "quirk"),
        "business_rules": ("rule", "metric"),
        "query_patterns": ("query",),
        "documents": ("document",),
    },
    "search_learnings": {"learnings": LEARNING_KINDS},
}
_RUNTIME = "runtime"


class Metrics:
    def __init__(self, model: str) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"recall_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str, buckets: tuple[float, ...] = _SECONDS) -> Histogram:
            return Histogram(f"recall_{name}", meaning, labels, registry=registry, buckets=buckets)

        self._questions = counter("queries", "Questions, by how they ended", "status", "model")
        self._errors = counter("query_errors", "Questions that failed", "error_type")
        self._answers = counter("answers", "Answers, by where their query came from", "origin")
        self._searches = counter("knowledge_searches", "Searches of a context layer", "layer")
        self._tokens = counter("llm_tokens", "Tokens of model calls", "model", "type")
        self._duration = histogram("query_duration_seconds", "From question to answer")
        self._model_time = histogram("llm_latency_seconds", "The time of a model call")
        self._hits = histogram("knowledge_hits", "Notes that a search found", "layer", buckets=(0, 1, 2, 3, 6))
        self._learnings = counter("learnings", "Fixes that were learned from a repair")
        self._corrections = counter("corrections", "Notes that were replaced")
        ProcessCollector(registry=registry)
        # A series that first appears at 1 shows no increase, so each starts at 0.
        for status in (*get_args(AnswerStatus), "error", "cancelled"):
            self._questions.labels(status, model)
        for origin in get_args(Origin):
            self._answers.labels(origin)
        for layer in (*(name for layers in _LAYERS.values() for name in layers), _RUNTIME):
            self._searches.labels(layer)
            self._hits.labels(layer)
        for kind in ("prompt", "completion"):
            self._tokens.labels(model, kind)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def observe(self, run: Run) -> None:
        self._questions.labels(run.status, run.model).inc()
        self._duration.observe(run.seconds)
        if run.status == "error":
            self._errors.labels(run.error).inc()
        if run.answer and run.answer.origin:
            self._answers.labels(run.answer.origin).inc()
        for call in run.model_calls:
            self._tokens.labels(run.model, "prompt").inc(call.prompt_tokens)
            self._tokens.labels(run.model, "completion").inc(call.completion_tokens)
            self._model_time.observe(call.model_seconds)
        for step in (step for _, step in run.ended_steps() if step.state == "finished"):
            for layer, kinds in _LAYERS.get(step.phase, {}).items():
                self._count_search(layer, sum(note["kind"] in kinds for note in step.data["notes"]))
            if step.phase == "introspect_schema":
                self._count_search(_RUNTIME, len(step.data["tables"]))

    def note_changed(self, note: Note, is_new: bool) -> None:
        if note.status == "superseded":
            self._corrections.inc()
        elif is_new and note.kind == "learning":
            self._learnings.inc()

    def _count_search(self, layer: str, hits: int) -> None:
        self._searches.labels(layer).inc()
        self._hits.labels(layer).observe(hits)
