"""Connection strings as other programs write them."""

import pytest

from recall.drivers.postgres import PostgresAddress
from recall.sources.mysql import MySQLSource
from recall.sources.mysql_tls import tls_mode
from tests.support.errors import fails_with


@pytest.mark.parametrize(
    "form",
    [
        "{url}?schema=public&connection_limit=5&pool_timeout=2",
        "{url}?pgbouncer=true&supa=base-pooler.x",
        "jdbc:postgresql://{place}?user=admin&password=a%40b&ApplicationName=x&ssl=false&prepareThreshold=0",
        "psql '{url}?sslmode=prefer&channel_binding=prefer'",
        'DATABASE_URL="{url}"',
    ],
)
def test_postgres_url_opens_the_same_database(form, postgres, open_recall):
    open_recall(postgres.execute("CREATE TABLE t AS SELECT 7 AS n")).teach("What is n?", "SELECT n FROM t")
    url = form.format(url=postgres.url, place=postgres.url.partition("@")[2])
    assert open_recall(url).ask("What is n?").rows == [(7,)]


@pytest.mark.parametrize("option", ["schema", "currentSchema", "search_path"])
def test_the_urls_schema_decides_what_a_bare_name_means(option, postgres, open_recall):
    postgres.execute('CREATE TABLE t AS SELECT 1; CREATE SCHEMA "Shop"; CREATE TABLE "Shop".t AS SELECT 2')
    assert open_recall(f"{postgres.url}?{option}=Shop").query("SELECT * FROM t").rows == [(2,)]
    with fails_with("bad_database", "schema nope"):
        open_recall(f"{postgres.url}?{option}=nope").query("SELECT * FROM t")


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgres://h/d?ssl=true", "require"),
        ("postgres://h/d?sslmode=no-verify", "require"),
        ("postgresql+asyncpg://h/d?ssl=verify-ca", "verify-ca"),
        ("postgres://h/d?sslmode=require&sslaccept=strict", "verify-full"),
        ("jdbc:postgresql://h/d?ssl=true", "verify-full"),
        ("jdbc:postgresql://h/d?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "require"),
    ],
)
def test_postgres_encryption_is_never_dropped(url, mode):
    assert PostgresAddress.parse(url, {}).parameters["sslmode"] == mode


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("parseTime=true", "PREFERRED"),
        ("ssl-mode=REQUIRED", "REQUIRED"),
        ("sslMode=verify_ca", "VERIFY_CA"),
        ("ssl_mode=DISABLED", "DISABLED"),
        ("useSSL=true&verifyServerCertificate=true&serverTimezone=UTC", "VERIFY_CA"),
        ("sslaccept=strict", "VERIFY_IDENTITY"),
        ('ssl={"rejectUnauthorized":true}', "VERIFY_IDENTITY"),
        ("ssl_ca=ca.pem", "VERIFY_IDENTITY"),
    ],
)
def test_mysql_encryption_is_never_dropped(options, mode):
    assert tls_mode(MySQLSource(f"jdbc:mysql://h/d?user=me@h&{options}").url.options) == mode


@pytest.mark.parametrize(
    "url", ["mysql://h/d?ssl-mode=REQUIRD", "mysql://h/d?sslmod=x", "postgres://h/d?sslidentity=a.p12"]
)
def test_an_option_about_security_that_is_not_understood_is_refused(url, open_recall):
    with fails_with("bad_database", "not known"):
        open_recall(url)


@pytest.mark.heavy
def test_mysql_without_tls_is_refused_where_it_is_required(mysql_server, open_recall):
    url = mysql_server.create().url
    assert open_recall(f"jdbc:{url}?ssl-mode=PREFERRED&useUnicode=true").query("SELECT 1").rows == [(1,)]
    with fails_with("connection_failed", "SSL"):
        open_recall(f"{url}?ssl-mode=REQUIRED").query("SELECT 1")


@pytest.mark.parametrize("url", ["file:./dev.db", "mongodb://127.0.0.1/app", "prisma+postgres://127.0.0.1/?api_key=k"])
def test_another_programs_database_url_stops_only_what_needs_a_database(url, tmp_path, open_recall):
    (tmp_path / ".env").write_text(f'DATABASE_URL="{url}"')
    recall = open_recall()
    recall.memory.remember("http", "Use httpx.")
    assert [note.text for note in recall.memory.search("httpx")] == ["Use httpx."]
    with fails_with("bad_database", "DATABASE_URL"):
        recall.query("SELECT 1")
    (tmp_path / "recall.toml").write_text('db = "demo"')
    assert open_recall().query("SELECT count(*) FROM tenants").rows


def test_prismas_sqlite_file_is_found_beside_its_schema(sqlite, tmp_path, open_recall):
    sqlite.execute("CREATE TABLE t AS SELECT 7")
    (tmp_path / "prisma").mkdir()
    (tmp_path / "shop.sqlite").rename(tmp_path / "prisma" / "dev.db")
    assert open_recall("file:./dev.db?connection_limit=1").query("SELECT * FROM t").rows == [(7,)]
