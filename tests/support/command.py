import io
import json
from dataclasses import dataclass

from recall.cli.main import main


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_command(capsys, monkeypatch, *arguments, stdin=""):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
    try:
        status = main(arguments)
    except SystemExit as usage:
        status = usage.code
    return Run(status, *capsys.readouterr())
