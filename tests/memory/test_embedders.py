"""Hosted embedders, against servers that speak their APIs."""

import zlib

import pytest

from recall.app.health import check_health
from recall.app.memory import Memory
from recall.core.access import Caller
from recall.core.notes import Note
from recall.core.words import STOP_WORDS, words
from tests.support.errors import fails_with
from tests.support.loopback import Response

SAME = {"takings": "revenue"}


def vector(text, width):
    """As with the real models, all texts have much in common."""
    values = [1.0] * width
    for word in set(words(text.rpartition(": ")[2])) - STOP_WORDS:
        values[zlib.crc32(SAME.get(word, word).encode()) % width] += 3
    return values


@pytest.fixture
def provider(serve, monkeypatch):
    def respond(request):
        if server.is_down:
            return Response({}, 500)
        if request.path == "/api/embed":
            return Response({"embeddings": [vector(text, server.width) for text in request.body["input"]]})
        asked = [(each["content"]["parts"], each.get("outputDimensionality", 768)) for each in request.body["requests"]]
        return Response({"embeddings": [{"values": vector(part["text"], width)} for (part,), width in asked]})

    server = serve(respond)
    server.is_down, server.width = False, 512
    for name, value in {
        "OLLAMA_BASE_URL": server.url,
        "GOOGLE_GEMINI_BASE_URL": server.url,
        "GEMINI_API_KEY": "k",
    }.items():
        monkeypatch.setenv(name, value)
    return server


def found(recall, text="takings"):
    return [note.topic for note in recall.memory.search(text)]


@pytest.fixture(autouse=True)
def notes(open_recall, elsewhere):
    memory = open_recall().memory
    memory.remember("revenue", "Revenue.")
    memory.remember("churn", "Customers who left.")


def test_changing_the_embedder_indexes_again_and_keeps_the_vectors_apart(provider, open_recall):
    assert found(open_recall()) == []
    for embedder, width in [("ollama", 512), ("gemini", 0), ("ollama", 640), ("ollama:other", 512)]:
        provider.width, recall = width, open_recall(embedder=embedder)
        assert found(recall) == ["revenue"]
    spaces = recall._wiring.store.engine.execute("SELECT count(*) FROM vectors GROUP BY space")
    assert spaces == [(2,)] * 4
    sent = str([request.body for request in provider.requests])
    assert all(text in sent for text in ("search_query: takings", "search_document: Revenue.", "query: takings"))


def test_meaning_finds_nothing_of_another_tenants(provider, open_recall):
    open_recall(tenant="a").memory.remember("revenue of a", "Revenue of a.")
    assert [found(open_recall(embedder="ollama", tenant=tenant)) for tenant in "ab"] == [["revenue of a"], []]


def test_a_search_embeds_only_what_its_caller_may_see(provider, open_recall):
    def sent():
        return str([request.body for request in provider.requests])

    recall = open_recall(embedder="ollama")
    everyone = [Caller(tenant="a"), Caller(tenant="b"), Caller(tenant="b", person="bo")]
    a, b, bo = (Memory(recall._wiring.acting_as(caller), recall._bridge) for caller in everyone)
    for name, caller in zip(("alpha", "beta", "gamma"), everyone, strict=True):
        note = Note(kind="preference", topic=name, text=f"Revenue {name}.", owner=caller.person)
        recall._wiring.store.seen_by(caller).put(note)
    assert [note.topic for note in b.search("takings")] == ["beta"]
    assert [word in sent() for word in ("alpha", "gamma", "Customers who left")] == [False] * 3
    # Notes that are older than those just embedded are still found by their own owners.
    assert [{note.topic for note in each.search("takings")} for each in (a, bo)] == [{"alpha"}, {"beta", "gamma"}]
    assert sent().count("beta.") == 1


@pytest.mark.parametrize("embedder", ["ollama", "gemini"])
def test_search_goes_on_by_keywords_while_the_embedder_is_down(embedder, provider, open_recall):
    provider.is_down = True
    recall = open_recall(embedder=embedder)
    assert (found(recall, "revenue"), check_health(recall._wiring).status) == (["revenue"], "degraded")


def test_an_unknown_embedder_is_refused(open_recall):
    with fails_with("bad_settings", "ollama"):
        open_recall(embedder="word2vec")
