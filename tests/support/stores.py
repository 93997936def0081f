import pytest


@pytest.fixture(autouse=True, params=["in SQLite", "in PostgreSQL"])
def elsewhere(request, monkeypatch, isolated):
    """Every test of the memory runs on both stores. Gives the settings of a second memory of the same kind."""
    if request.param == "in SQLite":
        return lambda: {"home": "theirs"}
    server = request.getfixturevalue("postgres_server")
    monkeypatch.setenv("RECALL_STORE", server.create().url)
    return lambda: {"store": server.create().url}
