"""One OpenTelemetry trace for each question, with a span for each step."""

from collections.abc import Mapping

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from opentelemetry.util.re import parse_env_headers

from recall.telemetry.runs import REQUEST, Run

_SECONDS = 3
_MEASURES = ("row_count", "truncated", "cost", "route")


class Spans:
    """It has a provider of its own, and leaves a host program's alone."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        # The SDK reads the process's variables, but not those in .env.
        def option(name: str) -> str:
            general = environment.get(f"OTEL_EXPORTER_OTLP_{name}", "")
            return environment.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or general

        url = environment.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or f"{option('ENDPOINT').rstrip('/')}/v1/traces"
        headers = dict(parse_env_headers(option("HEADERS"), liberal=True))
        exporter = OTLPSpanExporter(url, headers=headers, timeout=None if option("TIMEOUT") else _SECONDS)
        resource = Resource.create({"service.name": environment.get("OTEL_SERVICE_NAME") or "recall"})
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
