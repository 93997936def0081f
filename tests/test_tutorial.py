"""Runs the commands of docs/tutorial.md in order, and holds each to the output that the page shows."""

import re
import shlex
from pathlib import Path

import pytest

from recall.cli.main import main

PAGE = Path(__file__).parent.parent / "docs/tutorial.md"
UNANSWERED = "no model is set"


def steps(page):
    """Each command's words, with the output that is shown beneath it."""
    for block in re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        before, *commands = re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)
        assert before == "", "A console block starts with a command."
        for step in commands:
            command, _, shown = step.partition("\n")
            yield shlex.split(command), shown


def matches(shown, output):
    """A line of `...` stands for any lines, and `...` within a line for any text. All else must be as printed."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".+".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in output.splitlines())) is not None


def test_the_tutorial_shows_what_its_commands_print(capsys, monkeypatch):
    page = PAGE.read_text(encoding="utf-8")
    commands = list(steps(page))
    assert len(commands) == len(re.findall(r"^\s*\$ ", page, re.MULTILINE)) > 0
    for (program, *arguments), shown in commands:
        if program == "export":
            for assignment in arguments:
                monkeypatch.setenv(*assignment.split("=", 1))
            continue
        assert program == "recall"
        status, output = main(arguments), capsys.readouterr().out
        assert matches(shown, output), f"recall {shlex.join(arguments)}\n\nThe page:\n{shown}\nPrinted:\n{output}"
        assert status == (1 if UNANSWERED in shown else 0), arguments


@pytest.mark.parametrize(
    ("shown", "is_match"),
    [
        ("Revenue: 12.\nid 4f2a\nDone\n", True),
        ("Revenue: 12.\n...\n", True),
        ("...\nid ...\nDone\n", True),
        ("Revenue: 13.\n...\n", False),
        ("Revenue: 1\n...\n", False),
        ("Revenue: 12.\nDone\n", False),
        ("Revenue: ...\nDone\n", False),
        ("...\nDone\n...\nRevenue: 12.\n...\n", False),
        ("", False),
    ],
)
def test_only_what_the_page_marks_as_left_out_may_differ(shown, is_match):
    assert matches(shown, "Revenue: 12.\nid 4f2a  \nDone\n") is is_match
