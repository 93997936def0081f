import io
import json
from dataclasses import dataclass

import pytest

from recall.cli.main import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
        try:
            status = main(arguments)
        except SystemExit as usage:
            status = usage.code
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture
def use_model(monkeypatch):
    return lambda model: monkeypatch.setattr("recall.app.wiring.choose_model", lambda *_: model)
