from prometheus_client.parser import text_string_to_metric_families

from tests.support.scripted import ScriptedModel


def test_questions_are_counted_by_outcome_origin_layer_and_tokens(open_api):
    api = open_api(model=ScriptedModel("SELECT count(*) FROM tenants", "SELECT nothing_like_it FROM tenants"))
    api.ask("What is the total revenue?")
    usage = api.ask("How many tenants?")["usage"]
    api.events("Which zanzibar is oldest?")
    text = api.get("/metrics").text
    values = {
        (sample.name.removeprefix("recall_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("queries_total", "none", "answered"): 1,
        ("queries_total", "scripted:test", "answered"): 1,
        ("queries_total", "none", "error"): 1,
        ("query_errors_total", "unknown_column"): 1,
        ("answers_total", "verified"): 1,
        ("query_duration_seconds_count",): 3,
        ("knowledge_searches_total", "learnings"): 3,
        ("knowledge_hits_sum", "learnings"): 0,
        ("llm_tokens_total", "scripted:test", "prompt"): usage["prompt_tokens"],
        ("llm_latency_seconds_sum",): usage["model_seconds"],
    }
    assert {key: values.get(key) for key in expected} == expected
    assert values["knowledge_hits_sum", "business_rules"] > 0
    assert "zanzibar" not in text
