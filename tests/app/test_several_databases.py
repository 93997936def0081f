"""Named databases in one Recall, and questions that span them."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.cli.main import main
from recall.core.answers import Usage
from recall.core.chat import Reply, ToolCall
from recall.core.queries import Result
from recall.sources.joined import ResultTables
from tests.support.cases import SHOP
from tests.support.databases import SQLiteDatabase, free_port
from tests.support.errors import fails_with
from tests.support.metrics import TOTAL, write_knowledge
from tests.support.projects import write_files
from tests.support.scripted import ScriptedModel, calls, fenced, labelled

TARGETS = "status,goal,owner_email\ndelivered,100,ada@example.com\nshipped,10,ben@example.com\n"
SOLD = fenced("-- title: sold\n-- database: shop\nSELECT status, sum(total_amount) AS amount FROM orders GROUP BY 1")
GOALS = fenced("-- title: goals\n-- database: plan\nSELECT status, goal FROM targets")
GAP = fenced("-- title: gap\nSELECT sum(goal - amount) FROM sold JOIN goals USING (status)")
SPANNING = "\n".join([SOLD, GOALS, GAP])
ASKED = "How far are sales from the targets?"


@pytest.fixture
def both(sqlite_shop):
    write_files({"targets.csv": TARGETS})
    return {"shop": sqlite_shop.url, "plan": "targets.csv"}


@pytest.fixture
def down():
    return f"postgresql://ann:s3cret@127.0.0.1:{free_port()}/gone"


@pytest.fixture
def twins(sqlite_shop, tmp_path):
    staging = SQLiteDatabase(tmp_path / "staging.sqlite").execute(f"{SHOP}; DELETE FROM orders WHERE id > 3")
    return {"live": sqlite_shop.url, "staging": staging.url}


def test_a_query_goes_to_the_database_that_is_named_or_has_its_tables(both, open_recall):
    recall = open_recall(both)
    assert recall.databases == ["shop", "plan"]
    assert recall.query("SELECT sum(goal) FROM targets", database="Plan").rows == [(110,)]
    assert recall.query("SELECT goal FROM targets").database == "plan"
    assert [table.name for table in recall.schema(database="plan").tables] == ["targets"]
    with fails_with("unknown_table"):
        recall.query("SELECT * FROM targets", database="shop")
    with fails_with("unknown_database", "shop, plan"):
        recall.query("SELECT 1", database="hr")
    with fails_with("unknown_database", "one query reads only one"):
        recall.query("SELECT * FROM orders JOIN targets USING (status)")


def test_each_has_its_own_masks_and_limits_on_top_of_the_common_ones(both, open_recall):
    write_files(
        {
            "recall.toml": f"""
                mask_columns = ["status"]
                [databases.shop]
                db = "{both["shop"]}"
                max_rows = 2
                mask-columns = ["full_name"]
                [databases.plan]
                url = "targets.csv"
                unmask_columns = ["owner_email"]
            """
        }
    )
    recall = open_recall()
    shop = recall.query("SELECT status, full_name FROM orders JOIN customers c ON c.id = customer_id")
    assert (shop.rows, shop.truncated) == ([("***", "***")] * 2, True)
    assert recall.query("SELECT status, owner_email FROM targets").rows[0] == ("***", "ada@example.com")
    assert open_recall("demo").databases == []


@pytest.mark.parametrize(
    ("databases", "said"),
    [
        ({"a/b": "demo"}, "names"),
        ({"a": "demo", "A": "demo"}, "letter case"),
        ({"a": {"max_rows": 5}}, "has no db"),
        ({"a": {"db": "demo", "model": "none"}}, "has model"),
        ({"a": {"db": "demo", "max_rows": "many"}}, "max_rows, in the database a"),
        ({}, "1 to 20"),
    ],
)
def test_bad_settings_are_named(databases, said, open_recall):
    with fails_with("bad_settings", said):
        open_recall(databases)


def test_a_single_databases_memory_is_there_when_it_becomes_one_of_several(both, open_recall):
    alone = open_recall("targets.csv")
    alone.teach("What is the total goal?", "SELECT sum(goal) FROM targets")
    alone.memory.remember("goal", "A goal is in euros.")

    recall = open_recall(both)
    answer = recall.ask("What is the total goal?")

    assert (answer.origin, answer.rows, answer.results[0].database) == ("verified", [(110,)], "plan")
    assert "goal" in [note.topic for note in recall.memory.list(database="plan")]
    assert recall.memory.list(database="shop") == []


def test_with_no_model_each_part_and_each_follow_up_finds_its_database(both, open_recall):
    recall = open_recall(both)
    recall.teach("What is the total goal?", "SELECT sum(goal) FROM targets")
    recall.teach("What are the goals by status?", "SELECT status, goal FROM targets")
    recall.load(write_knowledge(), database="shop")

    assert recall.ask("What are the takings?").rows == [(82.5,)]
    assert recall.metrics.query("takings").database == "shop"
    assert [each.rows for each in recall.ask("What are the takings? What is the total goal?").results] == [
        [(82.5,)],
        [(110,)],
    ]
    recall.ask("What are the goals by status?", session="s")
    again = recall.ask("Show that as a bar chart", session="s")
    assert (len(again.charts), again.results[0].database) == (1, "plan")
    assert "targets" in (tables := recall.ask("What tables are there?").text)
    assert "orders" in tables
    assert "goal" in recall.ask("Describe the targets table").text


def test_a_question_that_two_were_taught_is_not_answered_by_either_unasked(twins, open_recall):
    recall, question = open_recall(twins), "How many orders are there?"
    for name in twins:
        recall.teach(question, "SELECT count(*) FROM orders", database=name)

    asking = recall.ask(question, session="s")

    assert (asking.status, asking.suggestions, asking.rows) == ("clarify", ["live", "staging"], [])
    assert recall.ask("Staging", session="s").rows == [(3,)]
    assert recall.ask(question, session="s").rows == [(3,)]
    assert recall.ask(question, database="live").rows == [(5,)]
    with fails_with("ambiguous_topic", "live, staging"):
        recall.memory.forget(question)
    with fails_with("unknown_database"):
        recall.query("SELECT count(*) FROM orders")


def test_a_model_sees_every_database_and_may_choose_any(both, open_recall):
    model = ScriptedModel(labelled("SELECT sum(goal) FROM targets", database="plan"))
    recall = open_recall({**both, "plan": {"db": "targets.csv", "description": "What finance hopes for"}}, model)
    recall.memory.remember("currency", "Amounts are in euros.")
    recall.memory.remember("goals", "Goals are yearly.", database="plan")

    answer = recall.ask("What should the orders of customers come to?")

    shown = model.sql_prompts[0]
    assert "-- Database plan (DuckDB) What finance hopes for\nCREATE TABLE targets" in shown
    assert "-- Database shop (SQLite)\nCREATE TABLE customers" in shown
    assert (shown.count("Amounts are in euros"), shown.count("(plan) Goals are yearly")) == (1, 1)
    assert (answer.rows, answer.results[0].database) == ([(110,)], "plan")
    assert recall.ask("What should the orders of customers come to?").origin == "cache"
    assert recall.memory.right().source == "targets.csv"


def test_a_block_or_a_look_that_names_no_database_goes_where_its_tables_are(both, open_recall):
    named = Reply("", "stop", Usage(), (ToolCall("1", "run_query", {"sql": "SELECT 1", "database": "hr"}),))
    looks = calls(find_values="delivered", run_query="SELECT max(goal) FROM targets", describe_tables="targets")
    model = ScriptedModel(looks, named, "SELECT sum(goal) FROM targets")

    assert open_recall(both, model).ask("What should orders come to?").rows == [(110,)]
    for line in ("orders.status holds 'delivered'", "targets.status holds 'delivered'", "There is no database hr"):
        assert line in model.sql_prompts[-1]


def test_a_model_that_leaves_the_choice_open_is_asked_again(twins, open_recall):
    sql = "SELECT count(*) FROM orders"
    model = ScriptedModel(sql, labelled(sql, database="staging"))
    assert open_recall(twins, model).ask("How many orders?").rows == [(3,)]
    assert "Name one of: live, staging" in model.sql_prompts[1]


@pytest.mark.parametrize("max_rows", [1000, 1])
def test_parts_are_reduced_in_their_databases_and_joined_whole(max_rows, shop, open_recall):
    write_files({"targets.csv": TARGETS})
    recall = open_recall({"shop": shop.url, "plan": "targets.csv"}, ScriptedModel(SPANNING), max_rows=max_rows)

    answer = recall.ask(ASKED, session="s")

    assert [(each.title, each.database) for each in answer.results] == [
        ("sold", "shop"),
        ("goals", "plan"),
        ("gap", ""),
    ]
    assert (answer.status, answer.results[-1].rows) == ("answered", [(27.5,)])
    shop.execute("UPDATE orders SET total_amount = 8.25 WHERE id = 4")
    assert recall.ask("Explain that more simply", session="s").results[-1].rows == [(26.5,)]


def test_a_part_too_large_to_fetch_is_not_joined(both, open_recall, monkeypatch):
    monkeypatch.setattr("recall.database.joining.MOST_JOINED_ROWS", 2)

    answer = open_recall(both, ScriptedModel(SPANNING), max_rows=2).ask(ASKED)

    assert (answer.status, answer.verification.missing) == ("partial", ["gap"])
    assert '"sold" was cut off at 2 rows' in answer.text


def test_a_join_is_repaired_and_is_behind_the_guard(both, open_recall):
    reading = GAP.replace("JOIN goals", "JOIN read_csv('targets.csv')")
    model = ScriptedModel("\n".join([SOLD, GOALS, reading]), GAP.replace("goal -", "aim -"), GAP)

    assert open_recall(both, model).ask(ASKED).results[-1].rows == [(27.5,)]
    assert "(refused)" in model.sql_prompts[1]
    assert "goals has: status, goal" in model.sql_prompts[2]


@pytest.mark.parametrize(
    ("joining", "is_answered"),
    [
        ("SELECT count(*) FROM people JOIN owners USING (email)", False),
        ("SELECT count(DISTINCT email) FROM people, owners AS o (other, goal)", False),
        ("SELECT p.email, count(*) FROM people p, owners GROUP BY ALL", False),
        ("SELECT p.email, goal FROM people p JOIN owners ON goal = id * 10", True),
    ],
)
def test_masked_values_can_be_shown_but_not_joined(joining, is_answered, both, open_recall):
    people = fenced("-- title: people\n-- database: shop\nSELECT id, email FROM customers")
    owners = fenced("-- title: owners\n-- database: plan\nSELECT owner_email AS email, goal FROM targets")
    reply = "\n".join([people, owners, fenced(f"-- title: both\n{joining}")])

    answer = open_recall(both, ScriptedModel(reply)).ask("Which owners are customers?")

    assert (answer.status == "answered") is is_answered
    assert answer.results[-1].rows == [("***", 10)] if is_answered else "masked column" in answer.text


def test_a_rule_binds_its_own_database_in_a_spanning_answer(both, open_recall):
    kept = SOLD.replace("GROUP BY", "WHERE status = 'delivered' GROUP BY")
    recall = open_recall(both, ScriptedModel(SPANNING, kept))
    change = recall.memory.remember(
        "sales", "Only delivered.", check={"table": "orders", "require": "status = 'delivered'"}
    )

    assert change.note.source == "shop.sqlite"
    assert recall.ask(ASKED).results[-1].rows == [(24.75,)]


@pytest.mark.parametrize("database", ["shop", "plan", None])
def test_a_correction_in_any_database_retires_a_spanning_answer(database, both, open_recall):
    reply = SPANNING.replace("-- database", "-- show: rows\n-- notes: 1\n-- database")
    recall = open_recall(both, ScriptedModel(reply))
    recall.memory.remember("counting", "Count everything.", database=database)
    answer = recall.ask(ASKED, session="s")
    deps = recall._wiring.deps()
    assert not deps.is_retired(*deps.recent_turns("s", 1))

    change = recall.memory.correct("counting", "Count only what was paid.")

    assert deps.is_retired(*deps.recent_turns("s", 1))
    assert answer.id in [each.id for each in change.affected]


def test_a_shared_rules_correction_reaches_every_database(twins, open_recall):
    recall = open_recall(twins)
    recall.memory.remember("takings", "Takings leave out cancelled orders.")
    for name in twins:
        recall.teach("What are the takings?", TOTAL, database=name)
    with fails_with("unknown_database"):
        recall.memory.correct("takings", "Only delivered.", check={"table": "ordres", "require": "status = 'x'"})

    recall.memory.correct("takings", "Takings count only delivered orders.")

    assert sorted(note.source for note in recall.memory.review()) == ["shop.sqlite", "staging.sqlite"]


def test_a_correction_in_a_chat_goes_to_its_notes_database(both, open_recall):
    draft = {"note": 1, "kind": "rule", "topic": "aims", "text": "Aims are monthly.", "check": None}
    recall = open_recall(
        both,
        ScriptedModel("SELECT count(*) FROM orders", f"CORRECTION: {json.dumps(draft)}", "SELECT count(*) FROM orders"),
    )
    recall.memory.remember("aims", "Aims are yearly.", database="plan")
    recall.ask("How many orders are there?", session="s")

    assert "Aims are yearly" in recall.ask("Those orders should be read by the month", session="s").text
    assert recall.ask("Yes", session="s").rows == [(5,)]
    assert [(note.text, note.source) for note in recall.memory.list(kind="rule")] == [
        ("Aims are monthly.", "targets.csv")
    ]


def test_one_that_is_down_stops_no_question_to_another(both, down, open_recall):
    model = ScriptedModel("SELECT max(goal) FROM targets", SPANNING)
    recall = open_recall({"shop": down, "plan": "targets.csv"}, model)
    recall.teach("What is the total goal?", "SELECT sum(goal) FROM targets")

    taught, written, spanning = map(recall.ask, ["What is the total goal?", "Which goal is highest?", ASKED])

    assert (taught.rows, taught.warnings) == ([(110,)], [])
    assert (written.rows, [each.code for each in written.warnings]) == ([(100,)], ["database_down"])
    assert "Database shop cannot be reached" in model.sql_prompts[0]
    assert (spanning.status, spanning.verification.missing) == ("partial", ["sold", "gap"])
    assert "s3cret" not in f"{spanning}{model.everything_shown}"
    assert [note.topic for note in recall.memory.list(kind="query")] == ["What is the total goal?"]
    with fails_with("connection_failed"):
        recall.query("SELECT count(*) FROM orders")


def test_no_other_answers_what_one_that_is_down_was_taught_and_it_is_used_again_when_back(twins, open_recall):
    recall, file = open_recall(twins, ScriptedModel("SELECT 0")), Path(twins["staging"])
    recall.teach("How many orders?", "SELECT count(*) FROM orders", database="staging")
    file.rename("away")
    with pytest.raises(Exception, match=r"staging\.sqlite"):
        recall.ask("How many orders?")

    Path("away").rename(file)

    assert recall.ask("How many orders?").rows == [(3,)]


@pytest.mark.parametrize("db", ["shop.sqlite", {"other": "./shop.sqlite"}, {"shop": "staging.sqlite"}])
def test_a_databases_masks_hold_however_it_is_opened(db, twins, open_recall):
    write_files({"recall.toml": '[databases.shop]\ndb = "shop.sqlite"\nmask_columns = ["status"]'})
    assert open_recall(db).query("SELECT status FROM orders LIMIT 1").rows == [("***",)]


def test_one_database_cannot_have_two_names(both, open_recall):
    with fails_with("bad_settings", "the same one"):
        open_recall({"open": both["shop"], "safe": {"db": both["shop"], "mask_columns": ["status"]}})


def test_a_missing_file_is_a_database_that_is_down(twins, open_recall):
    Path("shop.sqlite").rename("away")
    recall = open_recall(twins)

    result = recall.query("SELECT count(*) FROM orders")

    assert (result.rows, [each.code for each in result.warnings]) == ([(3,)], ["database_down"])
    with fails_with("unknown_database", "live cannot be reached"):
        recall.memory.remember("sales", "Only delivered.", check={"table": "orders", "require": "status = 'delivered'"})
    Path("away").rename("shop.sqlite")
    assert recall.query("SELECT count(*) FROM orders", database="live").rows == [(5,)]


def test_a_query_cached_for_one_twin_does_not_answer_for_both(twins, open_recall):
    sql = "SELECT count(*) FROM orders"
    recall = open_recall(twins, ScriptedModel(sql, labelled(sql, database="live")))
    recall.ask("How many orders?", database="staging")

    assert recall.ask("How many orders?").rows == [(5,)]
    assert recall.ask("How many orders?", database="staging").origin == "cache"


def test_two_blocks_with_one_title_both_run(twins, open_recall):
    blocks = (fenced(f"-- title: Orders\n-- database: {name}\nSELECT count(*) FROM orders") for name in twins)
    answer = open_recall(twins, ScriptedModel("\n".join(blocks))).ask("How many orders has each?")
    assert [(each.title, each.rows) for each in answer.results] == [
        ("Orders in live", [(5,)]),
        ("Orders in staging", [(3,)]),
    ]


@pytest.mark.parametrize("joined", ["USING (status)", "g ON g.status = trim(sold.status)"])
def test_keys_that_are_written_differently_are_told(joined, both, open_recall):
    write_files({"targets.csv": TARGETS.replace("delivered", "Delivered")})
    gap = GAP.replace("USING (status)", joined)
    model = ScriptedModel("\n".join([SOLD, GOALS, gap]), gap)

    (warning,) = open_recall(both, model).ask(ASKED).warnings

    assert (warning.code, "'Delivered'" in warning.message) == ("unmatched_keys", True)
    assert "unmatched_keys" in model.sql_prompts[1]


def test_a_part_without_rows_can_be_joined_and_the_join_is_the_answer(both, open_recall):
    gap = "SELECT sum(goal - coalesce(amount, 0)), min(coalesce(s.status, g.status)) FROM goals g LEFT JOIN sold s USING (status)"
    blocks = [SOLD.replace("GROUP", "WHERE id < 0 GROUP"), GOALS, fenced(f"-- title: gap\n-- database: shop\n{gap}")]

    answer = open_recall(both, ScriptedModel("\n".join(blocks))).ask(ASKED)

    assert (answer.rows, answer.sql) == ([(110, "delivered")], gap)


def test_the_command_line_names_them(both, capsys):
    flags = ["--db", f"shop={both['shop']}", "--db", "plan=targets.csv"]
    assert main(["teach", *flags, "Total goal?", "SELECT sum(goal) FROM targets"]) == 0
    for command in (["ask", "Total goal?"], ["schema"], ["memory", "list"], ["check"], ["doctor"]):
        assert main([*command, *flags]) == 0
    shown = capsys.readouterr().out
    assert [
        each for each in ("-- database: plan", "Database shop", "(in plan)", "1 verified query") if each not in shown
    ] == []
    assert main(["sql", *flags, "--database", "shop", "SELECT * FROM targets"]) == 1


def joined_again(cells, declared=""):
    tables = ResultTables({"t": Result("", ["a"], [declared], [(cell,) for cell in cells], False, 0)})
    with tables.connect() as connection:
        return [cell for (cell,) in connection.execute("SELECT a FROM t").fetchall()]


KINDS = [
    st.integers(-(10**37), 10**37),
    st.decimals(-(10**20), 10**20, places=6),
    st.floats(allow_nan=False),
    st.text(),
    st.booleans(),
    st.dates(max_value=date(9999, 12, 30), min_value=date(1, 1, 2)),
    st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)),
]


@given(st.sampled_from(KINDS).flatmap(lambda kind: st.lists(st.none() | kind, max_size=5)))
def test_values_reach_a_join_exactly(cells):
    assert joined_again(cells) == cells


def test_values_of_mixed_or_foreign_kinds_can_still_be_joined():
    assert joined_again([1, 2.5, Decimal("0.25")]) == [1, 2.5, 0.25]
    assert joined_again([UUID(int=1), "a"]) == ["00000000-0000-0000-0000-000000000001", "a"]
