import subprocess
import traceback
from datetime import UTC, datetime
from decimal import Decimal
from uuid import UUID

import pytest

from recall import RecallError
from recall.core.jsonable import jsonable
from tests.support.cases import SHOP, public_data
from tests.support.databases import free_port
from tests.support.errors import fails_with


def test_every_schema_and_kind_of_table_is_seen(postgres, open_recall):
    postgres.execute(
        """CREATE SCHEMA sales;
           CREATE TYPE mood AS ENUM ('sad', 'glad');
           CREATE TABLE items (id int);
           CREATE TABLE sales.items (id int PRIMARY KEY, feeling mood);
           CREATE TABLE sales."OrderItems" ("ItemId" int REFERENCES sales.items);
           COMMENT ON TABLE sales.items IS 'Sold things';
           COMMENT ON COLUMN sales.items.feeling IS 'As told';
           CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM items;
           CREATE TABLE events (day date) PARTITION BY RANGE (day);
           CREATE TABLE events_2026 PARTITION OF events FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')"""
    )
    recall = open_recall(postgres)
    schema = recall.schema()
    assert {table.sql_name: table.kind for table in schema.tables} == {
        "events": "partitioned table",
        "items": "table",
        "totals": "materialized view",
        'sales."OrderItems"': "table",
        "sales.items": "table",
    }
    feeling = schema.table("sales.items").column("feeling")
    assert (schema.table("sales.items").comment, feeling.comment, feeling.choices) == (
        "Sold things",
        "As told",
        ("sad", "glad"),
    )
    assert schema.table('sales."OrderItems"').foreign_keys[0].table == "sales.items"
    assert recall.context("How many order items are there?").tables[0] == 'sales."OrderItems"'
    with fails_with("unknown_table", 'Did you mean sales."OrderItems"'):
        recall.query("SELECT * FROM OrderItems")
    postgres.execute("COMMENT ON TABLE sales.items IS 'Reworded'; ALTER TYPE mood ADD VALUE 'calm'")
    changed = recall.schema().table("sales.items")
    assert (changed.comment, changed.column("feeling").choices[-1]) == ("Reworded", "calm")


def test_pagila(postgres, open_recall):
    script = public_data("pagila/pagila-schema.sql")
    postgres.execute("CREATE ROLE postgres")
    subprocess.run(["psql", "-q", postgres.url, "-f", script], check=True, capture_output=True)
    recall = open_recall(postgres)
    schema = recall.schema()
    assert [table.name for table in schema.tables if table.name.startswith("payment")] == ["payment"]
    assert {key.table for key in schema.table("payment").foreign_keys} == {"customer", "rental", "staff"}
    assert "PG-13" in schema.table("film").column("rating").choices
    for table in schema.tables:
        if table.kind != "materialized view":
            assert recall.query(f"SELECT * FROM {table.sql_name}").columns == [c.name for c in table.columns]


def test_values_come_back_exact_in_any_time_zone(postgres, open_recall, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    monkeypatch.setenv("PGDATESTYLE", "German")
    (row,) = open_recall(postgres).query(
        """SELECT timestamp '2026-03-08 02:30', timestamptz '2026-01-01 00:00+00', 12345678901234567890.10,
                  '550e8400-e29b-41d4-a716-446655440000'::uuid, 'NaN'::float8, 'infinity'::date, interval '1 month',
                  interval '90 minutes', '{"n": 0.12345678901234567890}'::jsonb, int4range(1, 3), 9007199254740993"""
    ).rows  # fmt: skip
    assert row[:4] == (
        datetime(2026, 3, 8, 2, 30),
        datetime(2026, 1, 1, tzinfo=UTC),
        Decimal("12345678901234567890.10"),
        UUID("550e8400-e29b-41d4-a716-446655440000"),
    )
    assert jsonable(row[4:]) == [
        "NaN",
        "infinity",
        "1 mon",
        "P0DT5400S",
        {"n": "0.12345678901234567890"},
        "[1,3)",
        "9007199254740993",
    ]


def test_login_sees_only_what_it_may_read(postgres, open_recall):
    postgres.execute(SHOP + "CREATE ROLE narrow LOGIN; GRANT SELECT (id, email) ON customers TO narrow")
    recall = open_recall(postgres.url.replace("admin@", "narrow@"))
    assert [(t.name, len(t.columns)) for t in recall.schema().tables] == [("customers", 2)]
    assert recall.query("SELECT email FROM customers WHERE id = 1").rows == [("***",)]


def test_recovers_when_the_server_restarts(postgres, postgres_server, open_recall):
    recall = open_recall(postgres)
    recall.query("SELECT 1")
    postgres_server.control("restart")
    assert recall.query("SELECT 2").rows == [(2,)]


@pytest.mark.parametrize(
    ("url", "code", "advice"),
    [
        ("postgresql://me:{secret}@127.0.0.1:{closed}/shop", "connection_failed", "server is running"),
        ("postgresql+psycopg://guarded:{secret}@127.0.0.1:{port}/postgres", "connection_failed", "the password"),
        ("postgres://admin:{secret}@127.0.0.1:{port}/nope", "connection_failed", "database's name"),
        ("postgresql://me:x@{secret}@127.0.0.1:{closed}/shop", "bad_database", "percent-encoded"),
        ("postgresql://me:{secret}/x@127.0.0.1:{closed}/shop", "bad_database", "percent-encoded"),
        ("postgresql://me:{secret}%zz@127.0.0.1:{closed}/shop", "bad_database", "percent-encoded"),
        ("postgresql:/me:{secret}@127.0.0.1/shop", "bad_database", "postgresql://"),
        ("oracle://me:{secret}@127.0.0.1/shop", "bad_database", "postgresql://"),
    ],
)
def test_bad_address_gets_a_next_step_and_shows_no_password(url, code, advice, postgres_server, open_recall):
    url = url.format(secret="hunter2", port=postgres_server.port, closed=free_port())
    with pytest.raises(RecallError) as caught:
        open_recall(url).query("SELECT 1")
    assert (caught.value.code, advice in caught.value.hint) == (code, True)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_libpq_variables_name_the_database(postgres, postgres_server, open_recall, tmp_path):
    name = postgres.url.rpartition("/")[2]
    (tmp_path / ".env").write_text(f"PGHOST=127.0.0.1\nPGPORT={postgres_server.port}\nPGUSER=admin\nPGDATABASE={name}")
    assert open_recall().query("SELECT 1").rows == [(1,)]


def test_arrays_of_enums_and_domains_are_lists(postgres, open_recall):
    postgres.execute(
        """CREATE TYPE mood AS ENUM ('ok', 'so, so'); CREATE DOMAIN stars AS int;
        CREATE TABLE t AS SELECT '{ok,"so, so",NULL}'::mood[] AS moods, '{4,5}'::stars[] AS given, 'ok'::mood AS one"""
    )
    result = open_recall(postgres).query("SELECT * FROM t")
    assert result.rows == [(["ok", "so, so", None], [4, 5], "ok")]
    assert result.types == ["text[]", "int4[]", "text"]


def test_an_extensions_immutable_functions_may_be_called_and_its_others_not(postgres, open_recall):
    recall = open_recall(postgres.execute("CREATE EXTENSION ltree; CREATE EXTENSION tablefunc"))
    assert recall.query("SELECT nlevel('a.b'::ltree)").rows == [(2,)]
    with fails_with("refused", "crosstab2"):
        recall.query("SELECT * FROM crosstab2('SELECT 1')")


def test_bare_user_means_the_table_or_column_of_that_name(postgres, open_recall):
    postgres.execute('CREATE TABLE "user" (id int, email text); CREATE TABLE edits ("user" int)')
    recall = open_recall(
        postgres.execute("INSERT INTO \"user\" VALUES (1, 'a'), (2, 'b'); INSERT INTO edits VALUES (2)")
    )
    assert recall.query("SELECT user.id, email FROM user JOIN edits ON edits.user = user.id").rows == [(2, "***")]
    assert recall.query("SELECT user FROM edits").rows == [(2,)]
    assert recall.query("SELECT user").rows == [("admin",)]


@pytest.mark.parametrize("reader", ["current_setting('app.current_tenant_id', true)", "tenant()"])
def test_a_shared_login_with_no_tenant_is_told_why_it_has_no_rows(reader, postgres, open_recall):
    login = f"shared_{postgres.url.rpartition('/')[2]}"
    postgres.execute(
        f"""CREATE ROLE {login} LOGIN; CREATE TABLE t AS SELECT 'acme' AS owner; GRANT SELECT ON t TO {login};
        CREATE FUNCTION tenant() RETURNS text STABLE LANGUAGE sql AS $$ SELECT current_setting('app.current_tenant_id', true) $$;
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (owner = {reader})"""
    )
    url = postgres.url.replace("admin", login)
    (warning,) = open_recall(url).query("SELECT count(*) FROM t").warnings
    assert (warning.code, "--tenant" in warning.message) == ("no_tenant", True)
    for recall in (open_recall(url, tenant="acme"), open_recall(postgres)):
        result = recall.query("SELECT count(*) FROM t")
        assert (result.rows, result.warnings) == ([(1,)], [])
