import os
from pathlib import Path
from typing import get_args

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from recall.core.events import Phase
from tests.support.loopback import Response
from tests.support.scripted import ScriptedModel


def test_questions_are_counted_by_outcome_origin_layer_and_tokens(open_api):
    repaired = ("SELECT max(title) FROM tenants", "SELECT max(name) FROM tenants")
    api = open_api(model=ScriptedModel(*repaired, "SELECT nothing_like_it FROM tenants"))
    api.ask("What is the total revenue?")
    api.ask("Which tenant comes last?")
    api.events("Which zanzibar is oldest?")
    for dry_run in (True, False):
        api.post("/api/v1/memory/correct", json={"topic": "revenue", "text": "Net.", "dry_run": dry_run})
    text = api.get("/metrics").text
    values = {
        (sample.name.removeprefix("recall_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("queries_total", "scripted:test", "answered"): 2,
        ("queries_total", "scripted:test", "error"): 1,
        ("query_errors_total", "unknown_column"): 1,
        ("answers_total", "verified"): 1,
        ("query_duration_seconds_count",): 3,
        ("knowledge_searches_total", "learnings"): 3,
        ("llm_tokens_total", "scripted:test", "prompt"): 700,
        ("llm_latency_seconds_count",): 7,
        ("learnings_total",): 1,
        ("corrections_total",): 1,
    }
    assert {key: values.get(key) for key in expected} == expected
    assert values["knowledge_hits_sum", "business_rules"] > 0
    assert "zanzibar" not in text


def test_a_question_is_one_trace_of_seven_steps_under_the_callers_span(open_api, serve, monkeypatch):
    collector = serve(lambda _: Response())
    variables = {"EXPORTER_OTLP_ENDPOINT": collector.url, "EXPORTER_OTLP_HEADERS": "team=data"}
    variables |= {"RESOURCE_ATTRIBUTES": "region=north", "EXPORTER_OTLP_COMPRESSION": "gzip"}
    Path(".env").write_text("".join(f"OTEL_{name}={value}\n" for name, value in variables.items()))
    api, trace, parent = open_api(), "1f" * 16, "2e" * 8
    for flags in ("01", "00"):
        headers = {"traceparent": f"00-{trace}-{parent}-{flags}"}
        answer = api.post("/api/v1/ask", json={"prompt": "Which 5 customers spent the most?"}, headers=headers).json()
    api.stack.close()
    (request,) = collector.requests
    assert (request.path, request.headers["team"]) == ("/v1/traces", "data")
    (sent,) = ExportTraceServiceRequest.FromString(request.body).resource_spans
    resource = {each.key: each.value.string_value for each in sent.resource.attributes}
    assert (resource["service.name"], resource["region"], request.headers["Content-Encoding"]) == (
        "recall",
        "north",
        "gzip",
    )
    assert "OTEL_RESOURCE_ATTRIBUTES" not in os.environ
    *steps, root = sent.scope_spans[0].spans
    assert [span.name for span in steps] == [f"recall.{phase}" for phase in get_args(Phase)]
    assert {(span.trace_id.hex(), span.parent_span_id) for span in steps} == {(trace, root.span_id)}
    assert root.parent_span_id.hex() == parent
    assert (
        root.start_time_unix_nano
        <= steps[0].start_time_unix_nano
        < steps[-1].end_time_unix_nano
        <= root.end_time_unix_nano
    )
    assert [text for text in (answer["rows"][0][0], "customers", "SELECT") if text.encode() in request.body] == []
