import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.core.notes import Note, topic_key
from recall.core.payloads import RulePayload
from recall.core.schema import Dependency
from recall.memory.search import search_notes
from tests.support.errors import fails_with


def rule(topic, text="Text.", **fields):
    return Note(kind="rule", topic=topic, text=text, **fields)


def test_note_comes_back_whole(store):
    note = rule(
        "Größe", "東京", depends_on=(Dependency("a", "b", "int"),), cites=("x",), payload=RulePayload("", ("Maß",))
    )
    store.put(note)
    store.close()
    assert store.notes(None) == [note]


def test_topic_has_one_active_note_in_each_scope(store):
    store.put(rule("Line length"))
    store.put(rule("Line length", scope="docs"))
    with fails_with("store_failed"):
        store.put(rule("line_length"))


def test_failed_transaction_keeps_nothing(store):
    def write_and_fail():
        with store.transaction():
            store.put(rule("a"))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_fail()
    assert store.count() == 0


@given(text=st.text(max_size=30) | st.sampled_from(["status: done", 'NEAR("a" b)', "a AND", "*", '"', "^x -y"]))
def test_any_text_can_be_searched_for(text, store):
    if not store.count():
        store.put(rule("tickets", "A ticket's status: done means closed."))
    assert search_notes(store, None, None, f"{text} tickets", ["rule"], 5)[0].note.topic == "tickets"


@pytest.mark.parametrize(("one", "other"), [("HTTP client", "http-client"), ("line_length", "Line Length?")])
def test_topics_match_whatever_their_case_or_punctuation(one, other):
    assert topic_key(one) == topic_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("over 1.5", "over 15"), ("x > 2", "x < 2"), ("C++", "C#"), ("at -5", "at 5")]
)
def test_topics_that_mean_different_things_differ(one, other):
    assert topic_key(one) != topic_key(other)
