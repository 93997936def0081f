"""What a model is shown of nested columns and of dates."""

import json

import pytest

from recall.core.schema import Column, Schema, Table
from recall.prompts.schema import FULL, Detail, render_table
from recall.sql.dialects import dialect_named
from recall.sql.nested_types import declared_paths
from tests.support.engines import DuckDatabase
from tests.support.scripted import ScriptedModel

TERSE = Detail(is_terse=True)


@pytest.fixture
def duck(tmp_path):
    return DuckDatabase(tmp_path / "shop.duckdb")


@pytest.fixture
def mysql(mysql_server):
    return mysql_server.create()


@pytest.fixture(params=["sqlite", "postgres", "duck", pytest.param("mysql", marks=pytest.mark.heavy)])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shown(open_recall):
    def render(database, detail=FULL, *, send_values=True, **settings):
        guarded = open_recall(database, **settings)._wiring.database
        schema = guarded.refresh()
        (table,) = schema.tables
        profile = guarded.profiles.within_budget([table])[table.sql_name]
        return render_table(table, schema, (), profile, "", detail, send_values=send_values)

    return render


def events(database, documents, declared="json"):
    rows = ", ".join("(NULL)" if each is None else f"('{json.dumps(each)}')" for each in documents)
    return database.execute(f"CREATE TABLE events (props {declared}); INSERT INTO events VALUES {rows}")


def days(database, count, declared="timestamp"):
    """One row for each minute, with a latest one at the end."""
    moments = (f"('2020-01-{1 + n // 1440 % 28:02} {n // 60 % 24:02}:{n % 60:02}:07')" for n in range(count))
    return database.execute(
        f"""CREATE TABLE events (seen {declared});
            INSERT INTO events VALUES {", ".join(moments)}, ('2026-03-04 05:06:07')"""
    )


@pytest.mark.parametrize("declared", ["json", "text"])
def test_json_shows_its_paths_types_and_categories(declared, database, shown):
    documents = [
        {"plan": ["free", "pro"][n % 2], "device": {"is new": True}, "items": [{"sku": f"s{n}", "qty": n}], "x": None}
        for n in range(10)
    ]
    paths = """device."is new" boolean, items[].qty number, items[].sku string, plan string ('free', 'pro'), x null"""
    assert f"/* JSON keys: {paths} */" in shown(events(database, [None, *documents], declared))


def test_jsonb_and_arrays_are_outlined(postgres, shown):
    events(postgres, [{"a": 1}, {"a": "x"}], "jsonb").execute("ALTER TABLE events ADD tags text[] DEFAULT '{new}'")
    assert "props jsonb /* JSON keys: a number|string */, tags text[] /* holds: [] string ('new') */" in shown(postgres)


def test_long_documents_give_their_last_keys(database, shown):
    assert "zone string" in shown(events(database, [{"body": "word " * 20_000, "zone": "a"}]))


def test_document_too_long_to_read_gives_its_first_keys(sqlite, shown):
    assert "a.b number" in shown(events(sqlite, [{"a": {"b": 1}, "body": "word " * 200_000}]))


def test_paths_are_bounded_in_number_and_depth(sqlite, shown):
    document = {"a": {"b": {"c": {"d": {"e": 1}}}}} | {f"k{a}{b}": 1 for a in "abcdefghij" for b in "abcdefghij"}
    text = shown(events(sqlite, [document] * 3))
    assert ("a.b.c.d object" in text, text.count(" number"), "and more" in text) == (True, 29, True)


def test_text_that_only_looks_like_json_is_shown_as_text(sqlite, shown):
    sqlite.execute(
        "CREATE TABLE t (tag text); INSERT INTO t VALUES ('[draft]'), ('[draft]'), ('[1] cited'), ('[draft]')"
    )
    assert "tag text /* '[1] cited', '[draft]' */" in shown(sqlite)


def test_nothing_personal_is_shown_from_json(database, shown):
    documents = [
        {
            "password": "tulip",
            "phone": {"area": "tulip"},
            "pin": "4821",
            "owner": "ann@example.com",
            "salary": "tulip",
            "form": [{"name": "secret", "value": "tulip"}],
            "votes": {"bo@example.com": 1},
            "carts": {"cus_8f3a91": {"state": "tulip"}, "4821": {"state": "tulip"}},
            "seen": {f"tulip{letter}": 1},
            "*/ DROP": 1,
        }
        for letter in "abcdefghijkl"
    ]
    text = shown(events(database, documents), mask_columns=["salary"])
    assert [each for each in ("tulip", "4821", "example", "8f3a", "area", "DROP") if each in text] == []
    assert all(each in text for each in ("password masked", "votes.* number", "carts.*.state string", "seen.* number"))


def test_masked_column_and_withheld_values_show_no_keys(database, shown):
    events(database, [{"plan": "pro"}] * 3)
    assert "plan" not in shown(database, mask_columns=["props"]) + shown(database, send_values=False)


def test_declared_fields_are_shown_without_reading_rows(duck, shown):
    duck.execute(
        """CREATE TABLE t (home STRUCT("Zip (old)" DECIMAL(5, 0), geo STRUCT(lat DOUBLE), kind TEXT), tags TEXT[],
               lines STRUCT(qty INT)[], sizes MAP(TEXT, INT), who STRUCT(email TEXT, age INT));
           INSERT INTO t SELECT (1, ROW(2), 'flat'), ['new'], [ROW(1)], MAP {'width': 3}, ('tulip', 3) FROM range(3)"""
    )
    assert shown(duck, send_values=False) == (
        'CREATE TABLE t (home struct /* fields: "Zip (old)" decimal, geo.lat double, kind text */, tags varchar[], '
        "lines struct[] /* fields: [].qty int */, sizes map(varchar, integer), who struct /* masked */);"
    )
    text = shown(duck)
    assert all(each in text for each in ("kind text ('flat')", "[] string ('new')", "holds: width number"))


def test_trino_rows_are_shown_by_their_fields():
    dialect, declared = dialect_named("trino"), "array(row(id bigint, at timestamp(3), m map(varchar(9), row(n real))))"
    column = Column("c", "c", declared, "other", paths=declared_paths(declared, dialect))
    table = Table("s", "t", "t", "table", (column,))
    assert render_table(table, Schema(dialect, (table,), (), ""), (), None, "", FULL, send_values=False) == (
        "CREATE TABLE t (c array(row) /* fields: [].id bigint, [].at timestamp, [].m map, [].m.*.n real */);"
    )


def test_json_in_a_file_is_outlined(tmp_path, shown):
    (path := tmp_path / "events.csv").write_text('id,props\n1,"{""plan"": 1}"\n2,"{""plan"": 2}"\n')
    assert "JSON keys: plan number" in shown(str(path))


@pytest.mark.parametrize("declared", ["timestamp", "text"])
def test_dates_show_their_format_and_range(declared, database, shown):
    assert "/* from '2020-01-01 00:00:07' to 2026-03-04 */" in shown(days(database, 3, declared))


def test_range_is_the_whole_columns_where_that_is_cheap(database, shown):
    assert "/* from '2020-01-01 00:00:07' to 2026-03-04 */" in shown(days(database, 6000))


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_big_table_is_not_scanned_for_its_range_unless_indexed(engine, request, shown):
    database = days(request.getfixturevalue(engine), 6000)
    database.execute("INSERT INTO events SELECT * FROM events;" * 5 + "ANALYZE")
    assert "to 2020-01-04 in the first rows only; others may be earlier or later" in shown(database)
    assert "to 2026-03-04 */" in shown(database.execute("CREATE INDEX by_time ON events (seen)"))


def test_dates_that_do_not_sort_as_text_get_no_range(sqlite, shown):
    sqlite.execute("CREATE TABLE t (day date); INSERT INTO t VALUES ('31/01/2020'), ('2020-02-01')")
    assert "day date /* e.g. '31/01/2020' */" in shown(sqlite)


def test_time_of_day_shows_its_format(postgres, shown):
    assert "e.g. '09:30:00'" in shown(postgres.execute("CREATE TABLE t (at time); INSERT INTO t VALUES ('9:30')"))


def test_masked_or_withheld_dates_are_not_shown(database, shown):
    days(database, 3)
    assert "20" not in shown(database, mask_columns=["seen"]) + shown(database, send_values=False)


def test_terse_form_has_no_ranges(sqlite, shown):
    assert shown(days(sqlite, 3), TERSE) == "CREATE TABLE events (seen timestamp /* e.g. '2020-01-01 00:00:07' */);"


def test_a_newer_row_of_the_same_day_leaves_the_text_as_it_was(sqlite, shown):
    before = shown(days(sqlite, 3))
    assert shown(sqlite.execute("INSERT INTO events VALUES ('2026-03-04 23:00:00')")) == before


def test_only_a_prompt_pays_for_outlines(sqlite, open_recall, monkeypatch):
    model = ScriptedModel("SELECT props FROM events")
    recall = open_recall(events(sqlite, [{"plan": 1}]), model)
    source, ran = recall._wiring.database.source, []
    run = source.run
    monkeypatch.setattr(source, "run", lambda query, *rest: ran.append(query.sql) or run(query, *rest))
    recall.teach("How many events?", "SELECT count(props) FROM events")
    recall.ask("How many events?")
    assert set(ran) == {"SELECT count(props) FROM events"}
    recall.ask("Show the props of events")
    assert "JSON keys: plan number" in model.sql_prompts[0]
