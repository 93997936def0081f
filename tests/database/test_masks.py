import pytest

from tests.support.errors import fails_with

PEOPLE = """
    CREATE TABLE people (id integer PRIMARY KEY, name text, email text, contact text, remark text, salary integer);
    INSERT INTO people VALUES
        (1, 'Sam', 'a@example.com', '+44 20 7946 0001', 'Write to sam@example.com first', 10),
        (2, 'Sam', 'b@example.com', '+44 20 7946 0002', 'Likes tea', 20),
        (3, 'Kim', 'b@example.com', NULL, 'Away', 30),
        (4, 'Lee', NULL, NULL, 'New', 40),
        (5, 'Max', '', NULL, 'New', 50);
    CREATE TABLE signups (id integer, email text);
    INSERT INTO signups VALUES (1, 'b@example.com'), (2, 'z@example.com');
"""


@pytest.fixture
def people(database):
    return database.execute(PEOPLE)


def codes(result):
    return [warning.code for warning in result.warnings]


def test_ordinary_query_runs_with_stars_and_a_warning(people, open_recall):
    result = open_recall(people).query("SELECT * FROM people WHERE id IN (1, 4) ORDER BY id")
    assert result.rows == [(1, "Sam", "***", "***", "Write to *** first", 10), (4, "Lee", None, None, "New", 40)]
    assert codes(result) == ["masked"]
    assert result.sql == "SELECT * FROM people WHERE id IN (1, 4) ORDER BY id"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(DISTINCT email), count(email) FROM people",
        "SELECT id FROM people WHERE email IS NOT NULL AND email <> '' ORDER BY id",
        "SELECT name FROM people ORDER BY name, email",
        "SELECT count(*) FROM people GROUP BY name, email ORDER BY 1",
        "SELECT p.id FROM people p JOIN signups s ON s.email = p.email ORDER BY 1",
        "SELECT people.id FROM people JOIN signups USING (email) ORDER BY 1",
        "SELECT id FROM people WHERE email IN (SELECT email FROM signups) ORDER BY 1",
        "SELECT count(*) FROM (SELECT email FROM people UNION SELECT email FROM signups) everyone",
        "SELECT id, count(*) OVER (PARTITION BY email) FROM people ORDER BY id",
        "SELECT CASE WHEN email IS NULL THEN 'no' ELSE 'yes' END FROM people ORDER BY id",
        "SELECT id FROM (SELECT * FROM people) p WHERE name = 'Kim'",
    ],
)
def test_query_that_only_compares_masked_values_is_right(sql, people, open_recall):
    result = open_recall(people).query(sql)
    assert result.rows == people.rows(sql)
    assert codes(result) == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM people WHERE email = 'a@example.com'",
        "SELECT id FROM people WHERE email LIKE '%example%'",
        "SELECT id FROM people WHERE lower(email) IN ('a@example.com')",
        "SELECT id FROM people WHERE contact > '+44'",
        "SELECT id FROM people ORDER BY email LIMIT 1",
        "SELECT id, email FROM people ORDER BY 2",
        "SELECT id FROM people ORDER BY name, email LIMIT 4",
        "SELECT sum(length(email)) FROM people",
        "SELECT substr(email, 3), count(*) FROM people GROUP BY 1",
        "SELECT count(DISTINCT substr(email, 3)) FROM people",
        "SELECT DISTINCT substr(email, 3) FROM people",
        "SELECT count(*) FILTER (WHERE email LIKE 'a%') FROM people",
        "SELECT CASE email WHEN 'a@example.com' THEN 1 END FROM people",
        "WITH a AS (SELECT id, email AS e FROM people) SELECT id FROM a WHERE e = 'a@example.com'",
        "WITH a(x, y) AS (SELECT id, email FROM people) SELECT x FROM (SELECT * FROM a) b WHERE y LIKE 'a%'",
        "SELECT p.id FROM people p JOIN people q ON q.remark = p.email",
        "SELECT id FROM signups s WHERE EXISTS (SELECT 1 FROM people WHERE s.email = 'z@example.com')",
        "SELECT email FROM people INTERSECT SELECT 'a@example.com'",
        "SELECT id FROM people NATURAL JOIN (SELECT 'a@example.com' AS email) guess",
    ],
)
def test_filter_on_a_masked_column_is_refused_rather_than_silently_wrong(sql, people, open_recall):
    with fails_with("refused", "masked column"):
        open_recall(people).query(sql)


def test_value_computed_from_a_masked_column_is_not_passed_off_as_a_fact(people, open_recall):
    result = open_recall(people).query("SELECT length(email), name || ' <' || email || '>' FROM people WHERE id = 1")
    assert result.rows == [("***", "Sam <***>")]


def test_masks_can_be_added_lifted_and_turned_off(people, open_recall):
    sql = "SELECT email, contact, salary FROM people WHERE id = 1"
    assert open_recall(people, mask_columns=["people.salary"]).query(sql).rows == [("***", "***", "***")]
    assert open_recall(people, mask=False).query(sql).rows == [("a@example.com", "+44 20 7946 0001", 10)]
    lifted = open_recall(people, unmask_columns=["email"])
    assert lifted.query(sql.replace("id = 1", "email LIKE 'a%'")).rows == [("a@example.com", "***", 10)]


def test_mask_follows_a_column_into_a_view(database, open_recall):
    database.execute(
        """CREATE TABLE users (id integer, password text); INSERT INTO users VALUES (1, 'tulip');
           CREATE VIEW logins AS SELECT id, password AS word FROM users"""
    )
    assert open_recall(database).query("SELECT id, word FROM logins").rows == [(1, "***")]


def test_error_does_not_quote_personal_data_inside_free_text(postgres, open_recall):
    with fails_with("type_mismatch", r"Write to \*\*\* first"):
        open_recall(postgres.execute(PEOPLE)).query("SELECT remark::int FROM people")


def test_table_that_is_filled_later_is_looked_at_again(database, open_recall):
    recall = open_recall(database.execute("CREATE TABLE leads (reach text)"))
    recall.query("SELECT * FROM leads")
    database.execute("INSERT INTO leads VALUES ('a@example.com')")
    assert recall.query("SELECT replace(reach, '@', ' ') FROM leads").rows == [("***",)]


def test_sqlite_rowid_and_collation_survive_the_mask(sqlite, open_recall):
    sqlite.execute(
        "CREATE TABLE u (id integer, email text COLLATE NOCASE); INSERT INTO u VALUES (1, 'A@x.org'), (2, 'a@x.org')"
    )
    for sql in ("SELECT count(*) FROM u WHERE rowid = 1 AND email IS NOT NULL", "SELECT count(DISTINCT email) FROM u"):
        assert open_recall(sqlite).query(sql).rows == sqlite.rows(sql) == [(1,)]


def test_personal_keys_inside_json_are_hidden(database, open_recall):
    database.execute(
        """CREATE TABLE users (meta json); INSERT INTO users VALUES ('{"password": "tulip", "plan": "pro"}')"""
    )
    recall = open_recall(database)
    shown = str(recall.query("SELECT meta FROM users").rows)
    assert ("tulip" in shown, "pro" in shown) == (False, True)
    assert recall.query("SELECT meta ->> 'plan' FROM users").rows == [("pro",)]
    with fails_with("refused", "password"):
        recall.query("SELECT meta ->> 'password' FROM users")


def test_protection_that_matches_nothing_is_reported(sqlite_shop, open_recall, capsys, monkeypatch):
    monkeypatch.setenv("RECALL_MASK_COLUMN", "x")
    open_recall(sqlite_shop, mask_columns=["orders.stats"], deny_tables=["custmers"]).query("SELECT 1")
    said = capsys.readouterr().err
    assert all(part in said for part in ("orders.stats", "custmers", "Did you mean RECALL_MASK_COLUMNS"))
