"""One OpenTelemetry trace for each question, with a span for each step."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from recall.telemetry.runs import REQUEST, Run

_SECONDS = 3
_MEASURES = ("row_count", "truncated", "cost", "route")


class Spans:
    """It has a provider of its own, and leaves a host program's alone."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        with _as_process_variables(environment):
            has_timeout = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{name}") for name in ("TIMEOUT", "TRACES_TIMEOUT"))
            exporter = OTLPSpanExporter(timeout=None if has_timeout else _SECONDS)
            resource = Resource.create()
            if str(resource.attributes["service.name"]).startswith("unknown_service"):
                resource = resource.merge(Resource({"service.name": "recall"}))
            self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
            self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("recall")

    def observe(self, run: Run) -> None:
        request = REQUEST.get()
        parent = TraceContextTextMapPropagator().extract(request.trace_headers) if request else None
        attributes: dict[str, str | int] = {
            "recall.status": run.status,
            "recall.origin": (run.answer and run.answer.origin) or "",
            "recall.request_id": request.id if request else "",
            "gen_ai.request.model": run.model,
            "gen_ai.usage.input_tokens": run.usage.prompt_tokens,
            "gen_ai.usage.output_tokens": run.usage.completion_tokens,
            "error.type": run.error,
        }
        given = {name: value for name, value in attributes.items() if value != ""}
        kind = SpanKind.SERVER if request else SpanKind.INTERNAL
        root = self._tracer.start_span("ask", parent, kind, given, start_time=run.started_ns)
        for ended, step in run.ended_steps():
            measures = {f"recall.{name}": step.data[name] for name in _MEASURES if name in step.data}
            started = ended - int((step.duration or 0) * 1e9)
            span = self._tracer.start_span(
                f"recall.{step.phase}", set_span_in_context(root), attributes=measures, start_time=started
            )
            if step.state == "failed":
                span.set_status(StatusCode.ERROR, step.data["code"])
            span.end(ended)
        if run.status == "error":
            root.set_status(StatusCode.ERROR, run.error)
        root.end(run.ended_ns)

    def close(self) -> None:
        self._provider.shutdown()


@contextmanager
def _as_process_variables(environment: Mapping[str, str]) -> Iterator[None]:
    """The SDK reads only the process's variables, and only as it is set up. Those in .env must count too."""
    added = {name: value for name, value in environment.items() if name.startswith("OTEL_") and name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
