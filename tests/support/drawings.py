import json
import subprocess
from pathlib import Path

from recall.core.queries import Result

_PARSER = Path(__file__).parents[2] / "web/scripts/parse-mermaid.mjs"


def mermaid_errors(diagrams):
    """What Mermaid's own parser has against any of them."""
    done = subprocess.run(["node", _PARSER], input=json.dumps(diagrams), capture_output=True, text=True, check=True)
    return [(diagram, error) for diagram, error in zip(diagrams, json.loads(done.stdout), strict=True) if error]


def result(columns, rows, *, truncated=False):
    names = columns.split() if isinstance(columns, str) else columns
    return Result("", names, ["any"] * len(names), [tuple(row) for row in rows], truncated, 0)
