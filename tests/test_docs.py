import re
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest

from recall.app.settings import Settings
from recall.cli.parser import build_parser
from recall.core.errors import ErrorCode
from recall.core.events import Event
from recall.core.queries import WarningCode
from recall.models.choice import DEFAULT_MODELS
from tests.importers.test_knowledge import write

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
NAMES = {
    "settings": [f"`{setting.name}`" for setting in fields(Settings)],
    "errors": [f"`{code}`" for code in (*get_args(ErrorCode), *get_args(WarningCode))],
    "library": [f"`{event.type}`" for event in get_args(Event)],
    "models": [f"`{name}`" for name in DEFAULT_MODELS.values()],
    "commands": [f"`recall {name}" for name in build_parser()._subparsers._group_actions[0].choices],
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("topic", NAMES)
def test_every_name_is_documented(topic):
    page = (ROOT / f"docs/{topic}.md").read_text()
    assert [name for name in NAMES[topic] if name not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, capsys):
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_example_metrics_run(open_recall):
    recall = open_recall("demo")
    assert recall.load(write({"business/m.yaml": blocks(ROOT / "docs/metrics.md", "yaml")[0]})).warnings == []
    assert recall.ask("What were our takings and yield by country and status since 2025").origin == "metric"


def test_knowledge_examples_load(open_recall):
    page = ROOT / "docs/knowledge.md"
    table, business = blocks(page, "yaml")
    folder = write({"tables/t.yaml": table, "business/b.yaml": business, "queries/q.sql": blocks(page, "sql")[0]})
    report = open_recall("demo").load(folder)
    assert report.added + report.updated == 9
    assert [warning.split(" the note from ")[0] for warning in report.warnings] == ['"orders" replaces']
