"""A target of dbt's profiles.yml as the database."""

from pathlib import Path

import pytest
import yaml

from recall.importers.dbt_profiles import target_address
from tests.support.cases import SHOP
from tests.support.engines import DuckDatabase
from tests.support.errors import fails_with
from tests.support.projects import write_files


def write_profiles(**outputs):
    profiles = {"config": {"send_anonymous_usage_stats": False}, "shop": {"target": "dev", "outputs": outputs}}
    write_files(
        {"profiles.yml": yaml.safe_dump(profiles | {"other": {"outputs": {}}}), "dbt_project.yml": "profile: shop"}
    )


@pytest.mark.parametrize("db", ["dbt://", "dbt://shop", "dbt://shop/dev", "dbt:///dev", "profiles.yml"])
def test_the_projects_target_is_opened_under_the_name_of_its_database(db, open_recall, tmp_path):
    DuckDatabase(tmp_path / "dev.duckdb").execute(SHOP)
    write_profiles(
        dev={"type": "duckdb", "path": "dev.duckdb"}, prod={"type": "postgres", "pass": "{{ env_var('NO') }}"}
    )
    open_recall("dev.duckdb").teach("How many orders?", "SELECT count(*) FROM orders")

    assert open_recall(db).ask("How many orders?").rows == [(5,)]


def test_variables_are_filled_in(postgres, open_recall, monkeypatch):
    from psycopg.conninfo import conninfo_to_dict

    own = conninfo_to_dict(postgres.execute(SHOP).url)
    monkeypatch.setenv("SHOP_PORT", own["port"])
    target = own | {"type": "postgres", "port": "{{ env_var('SHOP_PORT') | as_number }}", "threads": "{{ 1 + 1 }}"}
    write_profiles(dev=target | {"schema": '{{env_var("SHOP_SCHEMA", "public")}}'})

    assert open_recall("dbt://").query("SELECT count(*) FROM orders").rows == [(5,)]


@pytest.mark.parametrize(
    ("target", "url"),
    [
        (
            {"type": "snowflake", "account": "org-acme", "user": "a@b.c", "password": "p/?@", "database": "DW", "schema": "m", "role": "r"},
            "snowflake://a%40b.c:p%2F%3F%40@org-acme/DW/m?account=org-acme&role=r",
        ),
        (
            {"type": "snowflake", "account": "x", "user": "a", "private_key_path": "k.p8", "private_key_passphrase": 12, "database": "d"},
            "snowflake://a@x/d?account=x&private_key_file=k.p8&private_key_password=12",
        ),
        (
            {"type": "bigquery", "method": "service-account", "project": "p-1", "dataset": "m", "keyfile": "k.json", "maximum_bytes_billed": 9},
            "bigquery://p-1/m?maximum_bytes_billed=9&credentials_path=k.json",
        ),
        (
            {"type": "bigquery", "method": "service-account-json", "database": "p", "schema": "m", "keyfile_json": {"a": "b"}},
            "bigquery://p/m?credentials_base64=eyJhIjogImIifQ%3D%3D",
        ),
        ({"type": "clickhouse", "host": "h", "user": "u", "schema": "s", "secure": True}, "clickhouse://u@h/s?secure=True"),
        ({"type": "trino", "host": "h", "port": 443, "user": "u", "database": "c", "schema": "s"}, "trino://u@h:443/c/s"),
        ({"type": "mysql", "server": "h", "username": "u", "password": "p", "schema": "s"}, "mysql://u:p@h/s"),
    ],
)  # fmt: skip
def test_each_kind_of_target_has_its_url(target, url, open_recall):
    write_profiles(dev=target)
    assert target_address(Path("profiles.yml"), "", "", [], {}) == url
    assert open_recall("dbt://")._wiring.source.startswith(url.partition(":")[0])


@pytest.mark.parametrize(
    ("db", "target", "said"),
    [
        ("dbt://shop/prod", {}, "no target prod.*are: dev"),
        ("dbt://shoe", {}, "no profile shoe"),
        ("dbt://", {"type": "oracle"}, "type oracle"),
        ("dbt://", {"type": "postgres", "password": "{{ env_var('NONE') }}"}, "needs the variable NONE"),
        ("dbt://", {"type": "postgres", "password": "{{ 's3cret' | upper }}"}, "template"),
        ("dbt://", {"type": "bigquery", "method": "oauth-secrets", "token": "s3cret"}, "oauth-secrets"),
        ("dbt://", {"type": "bigquery", "impersonate_service_account": "a"}, "impersonate"),
    ],
)
def test_what_cannot_be_used_is_named(db, target, said, open_recall):
    write_profiles(dev=target)
    with fails_with("bad_database", said) as raised:
        open_recall(db)
    assert "s3cret" not in str(raised.value)


def test_a_broken_file_is_not_quoted(open_recall):
    write_files({"profiles.yml": "shop:\n  password: s3cret: {"})
    with fails_with("bad_database", "line 2") as raised:
        open_recall("profiles.yml")
    assert "s3cret" not in str(raised.value)
