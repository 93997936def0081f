"""Prometheus metrics, counted from the events of each question. No label holds anything that a user wrote."""

import time
from collections.abc import Collection, Mapping
from contextlib import aclosing

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Histogram, generate_latest

from recall.app.workspace import Events
from recall.core.answers import Answer
from recall.core.events import Failure, FinalResponse, Phase, Status
from recall.core.notes import LEARNING_KINDS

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


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"recall_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str, buckets: tuple[float, ...] = _SECONDS) -> Histogram:
            return Histogram(f"recall_{name}", meaning, labels, registry=registry, buckets=buckets)

        self._questions = counter("queries", "Questions, by how they ended", "status", "model")
        self._errors = counter("query_errors", "Questions that failed", "error_type")
        self._answers = counter("answers", "Answers, by where their query came from", "origin")
        self._searches = counter("knowledge_searches", "Searches of a context layer", "layer")
        self._tokens = counter("llm_tokens", "Tokens of questions that did not fail", "model", "type")
        self._duration = histogram("query_duration_seconds", "From question to answer")
        self._model_time = histogram("llm_latency_seconds", "An answer's time in model calls")
        self._hits = histogram("knowledge_hits", "Notes that a search found", "layer", buckets=(0, 1, 2, 3, 6))

    def reply(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    async def watch(self, events: Events) -> Events:
        started, status, model = time.perf_counter(), "cancelled", "none"
        try:
            async with aclosing(events):
                async for event in events:
                    if isinstance(event, Status) and event.state == "finished":
                        self._count_searches(event)
                    elif isinstance(event, FinalResponse):
                        status, model = event.answer.status, event.answer.model or "none"
                        self._count_answer(event.answer, model)
                    elif isinstance(event, Failure):
                        status = "error"
                        self._errors.labels(event.code).inc()
                    yield event
        except Exception:
            status = "error"
            self._errors.labels("internal_error").inc()
            raise
        finally:
            self._questions.labels(status, model).inc()
            self._duration.observe(time.perf_counter() - started)

    def _count_searches(self, step: Status) -> None:
        for layer, kinds in _LAYERS.get(step.phase, {}).items():
            self._searches.labels(layer).inc()
            self._hits.labels(layer).observe(sum(note["kind"] in kinds for note in step.data["notes"]))

    def _count_answer(self, answer: Answer, model: str) -> None:
        if answer.origin:
            self._answers.labels(answer.origin).inc()
        if answer.usage.model_calls:
            self._tokens.labels(model, "prompt").inc(answer.usage.prompt_tokens)
            self._tokens.labels(model, "completion").inc(answer.usage.completion_tokens)
            self._model_time.observe(answer.usage.model_seconds)
