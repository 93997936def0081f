from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recall.core.notes import Note
from recall.importers.exports import read_export, write_export
from tests.memory.test_cascade import CHECK, GROSS
from tests.memory.test_lifecycle import texts
from tests.support.errors import fails_with
from tests.support.scripted import ScriptedModel


def files(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir()}


def test_export_round_trips_with_history_and_is_stable(sqlite_shop, open_recall, elsewhere):
    mine = open_recall(
        sqlite_shop, ScriptedModel("SELECT count(nope) FROM customers", "SELECT count(id) FROM customers")
    )
    mine.ask("How many customers?")
    mine.memory.remember("zebra", "Line one.\nLine two: yes", scope="no")
    mine.memory.remember("revenue", "Gross.")
    mine.teach("What is the revenue?", GROSS)
    mine.teach("How many items?", "SELECT count(*) FROM order_items")
    mine.memory.correct("revenue", "Net.", check=CHECK)
    mine.memory.export("out")
    assert sorted(files("out")) == ["learning.yaml", "query.yaml", "rule.yaml"]
    assert files("out")["rule.yaml"].index("revenue") < files("out")["rule.yaml"].index("zebra")

    theirs = open_recall(sqlite_shop, **elsewhere())
    assert (theirs.memory.import_("out").added, theirs.memory.import_("out").added) == (6, 0)
    theirs.memory.export("again")
    assert files("again") == files("out")
    assert [theirs.ask(question).origin for question in ("How many items?", "What is the revenue?")] == [
        "verified",
        None,
    ]


@pytest.mark.parametrize("retire", ["forget", "purge", "correct"])
def test_old_export_revives_nothing(retire, open_recall):
    memory = open_recall().memory
    memory.remember("css", "Sass.")
    memory.export("out")
    getattr(memory, retire)("css", *["Tailwind."] * (retire == "correct"))
    memory.import_("out")
    assert "Sass." not in texts([*memory.list(), *memory.review()])


def test_colleagues_correction_carries_through_my_queries(sqlite_shop, open_recall, elsewhere):
    mine, theirs = open_recall(sqlite_shop), open_recall(sqlite_shop, **elsewhere())
    theirs.memory.remember("revenue", "Gross.")
    theirs.memory.export("out")
    mine.memory.import_("out")
    mine.teach("What is the revenue?", GROSS)
    theirs.memory.correct("revenue", "Net.")
    theirs.memory.export("out")
    mine.memory.import_("out")
    assert (texts(mine.memory.list()), texts(mine.memory.review())) == (["Net."], ["What is the revenue?"])


def test_rival_or_hand_edited_note_goes_to_review_once(open_recall, elsewhere):
    mine, theirs = open_recall().memory, open_recall(**elsewhere()).memory
    mine.remember("css", "Sass.")
    theirs.remember("css", "Less.")
    theirs.export("out")
    mine.export("edited")
    Path("edited/rule.yaml").write_text(files("edited")["rule.yaml"].replace("Sass", "Stylus"))
    for folder in ("out", "edited") * 2:
        mine.import_(folder)
    assert (texts(mine.list()), sorted(texts(mine.review()))) == (["Sass."], ["Less.", "Stylus."])


def test_imported_query_is_run_on_the_database_at_its_new_address(sqlite_shop, postgres, open_recall, elsewhere):
    mine = open_recall(sqlite_shop)
    mine.teach("How many orders?", "SELECT count(*) FROM orders")
    mine.teach("Total?", "SELECT total(id) FROM orders")
    mine.memory.export("out")
    theirs = open_recall(postgres.execute("CREATE TABLE orders (id integer)"), **elsewhere())
    theirs.memory.import_("out")
    assert (theirs.ask("How many orders?").rows, texts(theirs.memory.review())) == ([(0,)], ["Total?"])


def test_export_touches_no_other_file_and_bad_import_changes_nothing(open_recall):
    memory = open_recall().memory
    memory.remember("css", "Sass.")
    Path("out").mkdir()
    Path("out/rule.yaml").write_text("- {topic: mine}")
    with fails_with("bad_file", "overwritten"):
        memory.export("out")
    with fails_with("bad_file", r"rule.yaml, line 1"):
        memory.import_("out")


@settings(max_examples=200)
@given(
    text=st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip)
    | st.sampled_from(["null", "true", "1.0", "~"])
)
def test_any_text_survives_an_export(text):
    note = Note(kind="rule", topic="topic", text=text, reason=text, scope=text)
    write_export(Path("out"), [note])
    assert read_export(Path("out")) == [note]
