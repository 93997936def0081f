"""The shell commands that a file holds."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from recall.repo.code.languages import language_of
from recall.repo.code.shell import from_powershell, without_here_documents

_RUNS = "run|script|command|entry"
_YAML_LINE = re.compile(rf"""\s*(?:- +)?(?:(?:{_RUNS}): +|[\w-]+:(?: .*|$))?(["']?)(.*?)\1\s*$""")
_YAML_PROSE = re.compile(r"(?m)^( *)(?:- )?(?:description|name|summary|body): *[|>].*(?:\n(?:\1 .*)?$)+")
_JSON_VALUE = re.compile(r'"(?!description")[^"]+"\s*:\s*("(?:\\.|[^"\\])*")')


def script_lines(path: str, text: str) -> Iterator[tuple[int, str]]:
    """Of a script, a Makefile, a Dockerfile, a YAML file or a package.json, each with its number."""
    language = language_of(path, text)
    if language == "shell":
        lines = without_here_documents(text).split("\n")
        yield from enumerate(map(from_powershell, lines) if path.endswith(".ps1") else lines, 1)
    elif language == "yaml":
        lines = _YAML_PROSE.sub(lambda prose: "\n" * prose[0].count("\n"), text).split("\n")
        yield from enumerate((_YAML_LINE.sub(r"\2", line, 1) for line in lines), 1)
    elif path.rpartition("/")[2] == "package.json":
        for number, line in enumerate(text.split("\n"), 1):
            with suppress(ValueError):
                yield from ((number, json.loads(value)) for value in _JSON_VALUE.findall(line))
