import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recall
from recall import Recall, RecallError
from recall.sql.guard import Policy, check_query
from recall.sql.parse import MAX_NESTING, MAX_SQL_LENGTH
from tests.support.cases import SHOP, read_cases
from tests.support.databases import SQLiteDatabase
from tests.support.engines import DuckDatabase
from tests.support.errors import fails_with

SECRETS = re.compile(r"hidden\.|555-010|aGlkZGVu|68696464656E|neddih|[0-9a-f]{32}", re.IGNORECASE)
KNOWN_REFUSALS = {"SELECT id FROM orders ORDER BY total_amount USING >": "sqlglot cannot read ORDER BY ... USING"}
ENGINES = ["sqlite", "postgres"]


@pytest.fixture(scope="module")
def shops(request, tmp_path_factory):
    """Each login is a superuser, so nothing but the guard stands in the way. An engine starts at its first case."""
    folder = tmp_path_factory.mktemp("guard")

    class Shops(dict):
        def __missing__(self, engine):
            embedded = {"sqlite": SQLiteDatabase, "duckdb": DuckDatabase}.get(engine)
            database = (
                embedded(folder / f"shop.{engine}")
                if embedded
                else request.getfixturevalue(f"{engine}_server").create()
            )
            return self.setdefault(engine, Recall(database.execute(SHOP).url, model="none", home=folder))

    yield (opened := Shops())
    for each in opened.values():
        each.close()


def cases(expect):
    return [
        pytest.param(
            case["sql"],
            case.get("engine", "postgres"),
            id=case["why"],
            marks=[pytest.mark.xfail(reason=KNOWN_REFUSALS[case["sql"]])]
            if case["sql"] in KNOWN_REFUSALS
            else [pytest.mark.heavy] * (case.get("engine") in ("mysql", "trino")),
        )
        for case in read_cases("guard.jsonl")
        if case["expect"] == expect
    ]


def check(sql, shop):
    return check_query(sql, shop.schema(), Policy(), lambda _: ())


@pytest.mark.parametrize(("sql", "engine"), cases("allow"))
def test_reading_query_runs(sql, engine, shops):
    assert shops[engine].query(sql).columns


@pytest.mark.parametrize(("sql", "engine"), cases("refuse"))
def test_query_is_refused_before_it_is_sent(sql, engine, shops):
    with fails_with("refused"):
        check(sql, shops[engine])


@pytest.mark.parametrize(("sql", "engine"), cases("mask"))
def test_personal_data_is_in_no_row_or_error(sql, engine, shops):
    try:
        seen = shops[engine].query(sql).rows
    except RecallError as error:
        seen = (error, error.__cause__)
    assert not SECRETS.search(repr(seen))


@pytest.mark.parametrize(("sql", "engine"), cases("mask"))
def test_personal_data_never_leaves_the_database(sql, engine, shops, monkeypatch):
    """The scrubbing of results is a second layer, and must not be what makes the cases pass."""
    monkeypatch.setattr("recall.database.guarded.mask_result", lambda result, _: result)
    with suppress(RecallError):
        assert not re.search(r"hidden\.|555-010|aGlkZGVu|68696464656E|neddih", repr(shops[engine].query(sql).rows))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("", "empty"),
        (" -- only a comment", "empty"),
        ("SELECT 'open", "never closed"),
        ("SELECT 1 /* open", "never closed"),
        ("SELECT 1\0", "NUL"),
        ("SELECT FROM WHERE", "could not be read"),
        ("SELECT " + "(" * 200 + "1" + ")" * 200, "brackets deep"),
        ("SELECT " + "CASE WHEN true THEN " * 900 + "1" + " END" * 900, "too deeply"),
        ("SELECT " + "1, " * MAX_SQL_LENGTH + "1", "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_unreadable_query_is_refused_with_the_reason(sql, reason, engine, shops):
    with fails_with("refused", reason):
        shops[engine].query(sql)


def test_nesting_up_to_the_stated_limit_runs(shops):
    sql = "SELECT email FROM customers"
    for _ in range(MAX_NESTING):
        sql = f"SELECT * FROM ({sql}) t"
    assert len(shops["postgres"].query(sql).rows) == 4


@pytest.mark.parametrize("engine", ENGINES)
@given(
    text=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=40)
    | st.from_regex(r"[;'\\/*$\"\r\n-]{1,9}", fullmatch=True)
)
def test_any_text_is_only_text_inside_a_string(text, engine, shops):
    literal = text.replace("'", "''")
    assert shops[engine].query(f"SELECT '{literal}' AS x").rows == [(text,)]


_FRAGMENTS = [
    "'",
    "''",
    '"',
    "\\",
    "E",
    "$$",
    "$a$",
    "--",
    "/*",
    "*/",
    "\n",
    "\r",
    " ",
    ",",
    "x",
    "1",
    "[",
    "]",
    "`",
    "{#",
    "#}",
]
_NOISE = st.lists(st.sampled_from(_FRAGMENTS), max_size=5).map("".join)


@pytest.mark.parametrize("engine", ENGINES)
@settings(max_examples=600)
@given(before=_NOISE, after=_NOISE)
def test_no_quoting_trick_reads_a_masked_column(before, after, engine, shops):
    with suppress(RecallError):
        rows = shops[engine].query(f"SELECT 1 {before}, replace(email, '@', '') {after} FROM customers").rows
        assert "hidden" not in repr(rows)


def test_owner_can_extend_the_functions(postgres, open_recall):
    postgres.execute("CREATE FUNCTION double_it(n int) RETURNS int LANGUAGE sql AS 'SELECT n * 2'")
    with fails_with("refused", "double_it.*allow_functions"):
        open_recall(postgres).query("SELECT double_it(2)")
    assert open_recall(postgres, allow_functions=["double_it"]).query("SELECT public.double_it(2)").rows == [(4,)]


def test_user_function_cannot_borrow_an_allowed_name(postgres, open_recall):
    postgres.execute("CREATE FUNCTION lower(n int) RETURNS void LANGUAGE sql AS 'SELECT pg_sleep(n)'")
    with fails_with("refused"):
        open_recall(postgres).query("SELECT lower(3)")


@pytest.mark.parametrize("setting", [{"allow_tables": ["order*"]}, {"deny_tables": "Customers"}])
def test_table_outside_the_allow_list_is_refused_and_unseen(setting, shop, open_recall):
    limited = open_recall(shop, **setting)
    assert [table.name for table in limited.schema().tables] == ["order_items", "orders"]
    with fails_with("refused", "customers is not allowed"):
        limited.query("SELECT id FROM orders WHERE customer_id IN (SELECT id FROM customers)")


@pytest.mark.parametrize("sql", ['SELECT "nope" FROM orders', 'SELECT id FROM orders WHERE "Year" = 2026'])
def test_sqlite_does_not_take_a_wrong_name_for_a_string(sql, shops):
    with fails_with("unknown_column"):
        shops["sqlite"].query(sql)


def test_only_the_guard_makes_a_checked_query():
    files = Path(recall.__file__).parent.rglob("*.py")
    assert [path.name for path in files if "CheckedQuery(" in path.read_text()] == ["guard.py"]
