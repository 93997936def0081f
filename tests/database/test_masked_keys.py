import pytest

from recall.sql.guard import check_query
from tests.support.engines import DuckDatabase
from tests.support.errors import fails_with

KEYS = {
    "by name": ("email", "text", ["'ann'", "'bo'", "'cy'"], {}),
    "by value": ("login", "text", ["'a@example.com'", "'b@example.com'", "'c@example.com'"], {}),
    "integer": ("ssn", "integer", ["111223333", "222334444", "333445555"], {}),
    "listed": ("badge", "integer", ["71", "72", "73"], {"mask_columns": ["customers.badge"]}),
    "listed at the other end": ("badge", "integer", ["71", "72", "73"], {"mask_columns": ["orders.buyer"]}),
}
JOINS = [
    "SELECT c.name, o.id FROM customers c JOIN orders o ON o.buyer = c.{key} ORDER BY 2",
    "SELECT c.name, count(o.id) FROM customers c LEFT JOIN orders o ON o.buyer = c.{key} GROUP BY c.name ORDER BY 1",
    "SELECT name FROM customers JOIN visits USING ({key}) ORDER BY 1",
    "SELECT name FROM customers WHERE {key} IN (SELECT buyer FROM orders) ORDER BY 1",
    "SELECT name FROM customers WHERE {key} NOT IN (SELECT buyer FROM orders WHERE buyer IS NOT NULL)",
    "SELECT name FROM customers c WHERE EXISTS (SELECT 1 FROM orders o WHERE o.buyer = c.{key}) ORDER BY 1",
    "SELECT name, (SELECT count(*) FROM orders o WHERE o.buyer = c.{key}) FROM customers c ORDER BY 1",
    "SELECT o.id FROM orders o JOIN visits v ON v.{key} = o.buyer ORDER BY 1",
    "SELECT c.name FROM customers c, sales s WHERE s.who = c.{key} ORDER BY 1",
]


@pytest.fixture(params=["sqlite", "postgres", "duckdb"])
def database(request, tmp_path):
    is_file = request.param == "duckdb"
    return DuckDatabase(tmp_path / "shop.duckdb") if is_file else request.getfixturevalue(request.param)


def fill(database, key, kind, values):
    one, two, three = values
    return database.execute(
        f"""CREATE TABLE customers ({key} {kind} PRIMARY KEY, name text);
            CREATE TABLE orders (id integer, buyer {kind} REFERENCES customers({key}));
            CREATE TABLE visits ({key} {kind} REFERENCES customers({key}));
            CREATE VIEW sales AS SELECT buyer AS who FROM orders;
            INSERT INTO customers VALUES ({one}, 'Ann'), ({two}, 'Bo'), ({three}, 'Cy');
            INSERT INTO orders VALUES (1, {one}), (2, {one}), (3, {two}), (4, NULL);
            INSERT INTO visits VALUES ({two})"""
    )


@pytest.mark.parametrize("case", KEYS)
def test_masked_key_and_its_foreign_keys_are_hidden_alike_and_join(case, database, open_recall):
    key, kind, values, settings = KEYS[case]
    fill(database, key, kind, values)
    expected = {sql: database.rows(sql) for sql in (join.format(key=key) for join in JOINS)}
    recall = open_recall(database, **settings)
    assert recall.query("SELECT buyer FROM orders WHERE id = 1").rows == [("***",)]
    assert recall.query(f"SELECT {key} FROM customers WHERE name = 'Bo'").rows == [("***",)]
    assert {sql: recall.query(sql).rows for sql in expected} == expected
    with fails_with("refused", "masked column"):
        recall.query(f"SELECT id FROM orders WHERE buyer = {values[0]}")


def test_foreign_key_is_masked_though_its_own_values_look_harmless(database, open_recall):
    fill(database, "login", "text", ["'ann'", "'bo'", "'c@example.com'"])
    recall = open_recall(database)
    assert recall.query("SELECT buyer FROM orders WHERE id = 1").rows == [("***",)]
    assert recall.query("SELECT count(*) FROM orders JOIN customers ON login = buyer").rows == [(3,)]


def test_ordinary_and_unmasked_keys_stay_in_clear(database, open_recall):
    fill(database, "email", "text", ["'ann'", "'bo'", "'cy'"])
    recall = open_recall(database, unmask_columns=["email"])
    assert recall.query("SELECT buyer FROM orders JOIN customers ON email = buyer WHERE id = 3").rows == [("bo",)]


def test_mask_follows_a_key_that_is_told_from_names(database, open_recall):
    database.execute(
        """CREATE TABLE patients (id integer); CREATE TABLE stays (ward text, patient_id integer);
           INSERT INTO patients VALUES (7); INSERT INTO stays VALUES ('A', 7)"""
    )
    sql = "SELECT ward, patient_id FROM stays JOIN patients ON id = patient_id"
    assert open_recall(database, mask_columns=["patients.id"]).query(sql).rows == [("A", "***")]


def test_only_the_masked_part_of_a_composite_key_is_passed_on(sqlite, open_recall):
    sqlite.execute(
        """CREATE TABLE users (org integer, email text, PRIMARY KEY (org, email));
           CREATE TABLE posts (team integer, author text, FOREIGN KEY (team, author) REFERENCES users);
           INSERT INTO users VALUES (1, 'ann'); INSERT INTO posts VALUES (1, 'ann')"""
    )
    sql = "SELECT team, author FROM posts JOIN users ON team = org AND author = email"
    assert open_recall(sqlite).query(sql).rows == [(1, "***")]


def test_key_that_ignores_case_joins_to_one_that_does_not(sqlite, open_recall):
    fill(sqlite, "email", "text", ["'Ann'", "'Bo'", "'Cy'"]).execute(
        "CREATE TABLE members (email text COLLATE NOCASE); INSERT INTO members VALUES ('Ann'), ('BO')"
    )
    sql = "SELECT count(*) FROM members m JOIN orders o ON m.email = o.buyer"
    assert open_recall(sqlite).query(sql).rows == sqlite.rows(sql) == [(3,)]


def test_join_on_other_columns_still_hashes_only_the_rows_that_it_needs(sqlite, open_recall):
    fill(sqlite, "email", "text", ["'ann'", "'bo'", "'cy'"])
    guarded = open_recall(sqlite)._wiring.database
    sql = "SELECT * FROM orders a JOIN orders b ON b.id = a.id + 1 WHERE a.id = 1"
    assert "OFFSET" not in check_query(sql, guarded.schema(), guarded.policy, guarded.masked_columns).executable


def test_join_on_a_masked_key_does_not_pair_every_row_with_every_other(database, open_recall):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
    fill(database, "email", "text", ["'ann'", "'bo'", "'cy'"]).execute(
        f"""INSERT INTO customers {numbers} SELECT 'u' || i, 'N' || i FROM n;
            INSERT INTO orders SELECT 10 + row_number() OVER (), email FROM customers;
            INSERT INTO visits SELECT email FROM customers"""
    )
    # PostgreSQL runs a subquery among the outputs once for each row, and no index holds the hashes.
    joins = [join for join in JOINS if database.engine != "postgres" or ", (SELECT" not in join]
    expected = {sql: database.rows(sql) for sql in (join.format(key="email") for join in joins)}
    recall = open_recall(database, max_rows=5000)
    assert {sql: recall.query(sql).rows for sql in expected} == expected
