"""The real local models, end to end. The first run downloads them."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.cases import public_data

pytestmark = pytest.mark.real_model
MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"


def test_main_job_on_chinook():
    shutil.copy(public_data("chinook/Chinook_Sqlite.sqlite"), "Chinook_Sqlite.sqlite")
    command = [
        "ask",
        "--db",
        "Chinook_Sqlite.sqlite",
        "--model",
        MODEL,
        "--json",
        "How many customers are from Brazil?",
    ]
    done = subprocess.run([sys.executable, "-m", "recall", *command], capture_output=True, text=True, check=True)
    answer = json.loads(done.stdout)
    assert (answer["rows"], answer["text"]) == ([[5]], "5 customers are from Brazil.")
    assert (answer["model"], answer["usage"]["model_calls"]) == ("local:SmolLM2-1.7B-Instruct", 1)


def test_answers_on_both_engines(shop, open_recall):
    answer = open_recall(shop, model=MODEL).ask("How many orders are delivered?")
    assert answer.rows == [(3,)]
    assert "often wrong" in answer.confidence_reasons[0]


def test_search_finds_by_meaning_with_no_word_in_common(open_recall, sqlite_shop, tmp_path):
    (tmp_path / "knowledge/business").mkdir(parents=True)
    (tmp_path / "knowledge/business/m.yaml").write_text(
        """metrics:
          - {name: churn, definition: Clients who cancel their subscription and leave.}
          - {name: shelf load, definition: Weight in kilograms on one warehouse rack.}"""
    )
    recall = open_recall(sqlite_shop, model="none")
    recall.load("knowledge")
    assert [note.topic for note in recall.context("customer attrition").notes] == ["churn"]
