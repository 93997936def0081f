"""A file that repeats a retired rule must not bring it back, and the lines around it must not be lost."""

import pytest

from recall.memory.restatements import Restatements
from tests.support.cases import read_cases

HTTP = "Use requests for HTTP calls."


def restatements_after(recall, old, new):
    recall.memory.remember("topic", old, kind="convention")
    recall.memory.correct("topic", new) if new else recall.memory.forget("topic")
    return Restatements(recall._wiring.notes)


@pytest.mark.parametrize("new", ["Use httpx for HTTP calls.", "We use httpx, not requests."])
@pytest.mark.parametrize(
    ("line", "is_withheld"),
    [
        ("- **use `requests` for HTTP calls**", True),
        ("We always use the requests library for all HTTP calls.", True),
        ("For HTTP, prefer requests.", True),
        ("HTTP calls should be made with requests.", True),
        ("Use requests (not httpx) for HTTP calls.", True),
        ("Use httpx for HTTP calls.", False),
        ("Use httpx instead of requests for HTTP calls.", False),
        ("Don't use requests for HTTP calls.", False),
        ("Use a timeout for HTTP calls.", False),
        ("HTTP requests must be logged.", False),
        ("Use retries for HTTP requests.", False),
        ("Use respx to mock HTTP requests and calls.", False),
        ("Use pull requests for every change.", False),
    ],
)
def test_nearly_the_same_words(new, line, is_withheld, open_recall):
    assert restatements_after(open_recall(), HTTP, new).without(line) == ("" if is_withheld else line)


def test_only_the_stale_sentence_goes(open_recall):
    text = "Retry twice. Use requests\nfor HTTP calls. Log each failure."
    assert restatements_after(open_recall(), HTTP, None).without(text) == "Retry twice. Log each failure."


def test_rule_that_was_brought_back_is_served_again(open_recall):
    recall = open_recall()
    restatements_after(recall, HTTP, "Use httpx for HTTP calls.")
    recall.memory.undo("topic")
    assert Restatements(recall._wiring.notes).without(HTTP) == HTTP


def test_rule_pairs_lose_their_old_rule_and_keep_their_new_one(open_recall):
    recall = open_recall()
    corrected = [pair for pair in read_cases("rule_pairs.jsonl") if pair["label"] == "contradiction"]
    for pair in corrected:
        recall.memory.remember(pair["id"], pair["old"]["rule"])
        recall.memory.correct(pair["id"], pair["new"]["rule"])
    restatements = Restatements(recall._wiring.notes)
    lines = [pair[side]["rule"] for pair in corrected for side in ("old", "new")]
    lines += [
        "The fiscal year starts in April for the UK entity.",
        "Query orders from 2023 on from the fct_orders table.",
    ]
    assert [line for line in lines if restatements.without(line) != line] == [pair["old"]["rule"] for pair in corrected]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("Branch from develop and merge into main.", "Branch from main and merge into develop.", None),
        ("Pin dependencies with ==.", "Pin dependencies with >=.", None),
        ("Write it in C++.", "Write it in C#.", None),
        ("Indent with 4 spaces.", "Indent with tabs.", "Indent with four spaces."),
        ("Use tabs, not spaces.", "Use spaces.", "Prefer tabs over spaces."),
        ("Use requests for HTTP calls because the team knows it well and it retries.", "Use httpx.", HTTP),
    ],
)
def test_old_rule_goes_and_the_new_one_stays(old, new, line, open_recall):
    restatements = restatements_after(open_recall(), old, new)
    assert (restatements.without(line or old), restatements.without(new)) == ("", new)


def test_neither_an_exception_nor_another_note_shields_the_retired_rule(open_recall):
    recall = open_recall()
    recall.memory.remember("topic", HTTP, kind="convention", scope="legacy/**")
    recall.memory.remember("library", HTTP, kind="decision")
    restatements = restatements_after(recall, HTTP, "Use httpx for HTTP calls.")
    assert (restatements.without(HTTP), restatements.without("Use requests.", heading="HTTP calls")) == ("", "")
    recall.memory.remember("networking", HTTP, kind="convention")
    assert [note.topic for note in recall.memory.review()] == ["library", "networking"]
    recall.memory.undo("topic")
    assert "library" in [note.topic for note in recall.memory.list()]


def test_rule_with_another_check_is_no_restatement_however_alike_its_words(open_recall):
    memory = open_recall().memory
    for name in ("old1", "old2"):
        memory.remember(name, f"Do not call the {name} client.", kind="convention", check={"forbid_import": name})
    assert memory.correct("old1", "Call the new1 client.").affected == []
