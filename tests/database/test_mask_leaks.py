"""Ways in which a masked column's values are also found under another name."""

import pytest

from tests.support.engines import DuckDatabase
from tests.support.errors import fails_with

TEXTS = """
    CREATE VIRTUAL TABLE texts USING {}(phone, body);
    INSERT INTO texts VALUES ('07700900011', 'parcel is late'), ('07700900012', 'thanks');
"""


@pytest.mark.parametrize("module", ["fts5", "fts4"])
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT highlight(texts, 0, '[', ']') FROM texts WHERE texts MATCH 'late'",
        "SELECT snippet(t.texts) FROM texts t WHERE body MATCH 'late'",
        "SELECT snippet(body, 0, '', '', '', 9) FROM texts WHERE body MATCH 'late'",
        "SELECT body FROM texts WHERE texts MATCH '07700900011'",
        "SELECT body FROM texts WHERE texts = '07700900011'",
        "SELECT body FROM texts WHERE body MATCH 'phone:07700900011'",
        "SELECT body FROM texts WHERE body MATCH 'phone' || ':07700900011'",
        "SELECT body FROM texts('07700900011')",
    ],
)
def test_full_text_search_cannot_reach_a_masked_column(module, sql, sqlite, open_recall):
    with fails_with("refused", "phone is masked"):
        open_recall(sqlite.execute(TEXTS.format(module))).query(sql)


def test_rank_cannot_be_made_to_quote_a_masked_column(sqlite, open_recall):
    sql = "SELECT rank FROM texts WHERE body MATCH 'late' AND rank MATCH 'highlight(0, 1, 1)'"
    assert "07700900011" in str(sqlite.execute(TEXTS.format("fts5")).rows(sql))
    with fails_with("refused"):
        open_recall(sqlite).query(sql)


def test_an_unmasked_column_can_still_be_searched(sqlite, open_recall):
    recall = open_recall(sqlite.execute(TEXTS.format("fts5")))
    assert recall.query("SELECT * FROM texts WHERE body MATCH 'late'").rows == [("***", "parcel is late")]


def test_a_view_that_quotes_a_search_is_masked_and_the_list_of_words_is_hidden(sqlite, open_recall):
    sqlite.execute(TEXTS.format("fts5")).execute(
        """CREATE VIEW late AS SELECT 'From ' || highlight(texts, 0, '', '') AS said FROM texts('late');
        CREATE VIRTUAL TABLE said USING fts5vocab(texts, 'row')"""
    )
    assert open_recall(sqlite).query("SELECT * FROM late").rows == [("***",)]
    with fails_with("unknown_table"):
        open_recall(sqlite).query("SELECT term FROM said")


def test_an_index_of_another_table_takes_its_masks(sqlite, open_recall):
    sqlite.execute(
        """CREATE TABLE visits (id integer PRIMARY KEY, finding text, ward text); INSERT INTO visits VALUES (1, 'gout', 'east');
        CREATE VIRTUAL TABLE found USING fts5(finding, ward, content='visits', content_rowid='id')"""
    )
    assert open_recall(sqlite, mask_columns=["visits.finding"]).query("SELECT * FROM found").rows == [("***", "east")]


@pytest.mark.parametrize("name", ["articles", "log"])
def test_a_denied_table_cannot_be_read_as_a_function(name, sqlite, open_recall):
    sqlite.execute(f"CREATE VIRTUAL TABLE {name} USING fts5(body); INSERT INTO {name} VALUES ('the pump')")
    with fails_with("refused"):
        open_recall(sqlite, deny_tables=[name]).query(f"SELECT * FROM {name}('pump')")


@pytest.mark.parametrize("listed", ["base", "child", "grandchild"])
def test_inherited_columns_are_masked_together(listed, postgres, open_recall):
    postgres.execute(
        """CREATE TABLE base (id int, wage int); CREATE TABLE child (ward text) INHERITS (base);
        CREATE TABLE grandchild () INHERITS (child); INSERT INTO grandchild VALUES (1, 4711, 'east');
        CREATE TABLE other (wage int); INSERT INTO other VALUES (5)"""
    )
    recall = open_recall(postgres, mask_columns=[f"{listed}.wage"])
    for table in ("base", "child", "grandchild"):
        assert recall.query(f"SELECT id, wage FROM {table}").rows == [(1, "***")]
    assert recall.query("SELECT wage FROM other").rows == [(5,)]


@pytest.fixture
def buyers(tmp_path, open_recall):
    script = (
        "CREATE TABLE buyers AS FROM (VALUES ('a@example.com', 'x', 1), ('b@example.com', 'y', 2)) t(email, kind, n)"
    )
    return open_recall(DuckDatabase(tmp_path / "shop.duckdb").execute(script))


@pytest.mark.parametrize(
    "sql",
    [
        "PIVOT buyers ON email USING sum(n)",
        "PIVOT buyers ON kind USING sum(length(email))",
        "UNPIVOT buyers ON email, kind",
        "SELECT * FROM buyers PIVOT (sum(n) FOR email IN ('a@example.com'))",
        "SELECT n FROM buyers WHERE COLUMNS('^e') = 'a@example.com'",
    ],
)
def test_pivots_and_column_patterns_cannot_compute_on_a_masked_column(sql, buyers):
    with fails_with("refused", "masked"):
        buyers.query(sql)


def test_pivots_and_column_patterns_show_a_masked_column_as_stars(buyers):
    assert set(buyers.query("PIVOT buyers ON kind USING sum(n)").rows) == {("***", 1, None), ("***", None, 2)}
    assert buyers.query("SELECT COLUMNS('kind|^n'), length(email) FROM buyers ORDER BY n").rows[0] == ("x", 1, "***")
    assert buyers.query("SELECT * EXCLUDE (kind), length(email) FROM buyers ORDER BY n").rows[0] == ("***", 1, "***")
    assert buyers.query("SELECT max(COLUMNS('^n')) FROM buyers").rows == [(2,)]


def test_a_view_that_unpivots_a_masked_column_is_masked(tmp_path, open_recall):
    database = DuckDatabase(tmp_path / "own.duckdb").execute(
        "CREATE TABLE u AS SELECT 1 AS id, 'hunter2' AS password, 'Ulm' AS city; CREATE VIEW v AS UNPIVOT u ON password, city"
    )
    assert "hunter2" not in str(open_recall(database).query("SELECT * FROM v").rows)


def test_a_view_of_a_partition_takes_the_tables_masks(postgres, open_recall):
    postgres.execute(
        """CREATE TABLE pay (year int, wage int) PARTITION BY LIST (year); CREATE TABLE pay_1 PARTITION OF pay DEFAULT;
        INSERT INTO pay VALUES (2026, 9999); CREATE VIEW v AS SELECT year, wage AS w FROM pay_1"""
    )
    assert open_recall(postgres, mask_columns=["pay.wage"]).query("SELECT * FROM v").rows == [(2026, "***")]


@pytest.mark.parametrize(
    ("name", "values", "is_masked"),
    [
        ("phone", "5550101.0 5550102.0", True),
        ("password", "471100 123456", True),
        ("联系方式", "13885439136 13902218874 15011873302", True),
        ("custssn", "900000101 900000102", True),
        ("target", "de37-0000-0000-0001-2345-01 de10-0000-0000-0001-2345-02", True),
        ("phone_verified_at", "1700000001 1700900002", False),
        ("paid_credit_card", "$29.50 €3.00", False),
    ],
)
def test_a_files_column_is_judged_whatever_type_it_is_read_as(name, values, is_masked, tmp_path, open_recall):
    (tmp_path / "t.csv").write_text("\n".join([name, *values.split()]), encoding="utf-8")
    assert (open_recall(tmp_path / "t.csv").query("FROM t").rows[0] == ("***",)) is is_masked
