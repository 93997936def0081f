import pytest


@pytest.fixture
def use_model(monkeypatch):
    return lambda model: monkeypatch.setattr("recall.app.wiring.choose_model", lambda *_: model)
