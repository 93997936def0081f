from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.databases import PostgresDatabase, PostgresServer
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def pair():
    primary = PostgresServer()
    replica = PostgresServer(primary)
    yield PostgresDatabase(primary.url("postgres")), PostgresDatabase(replica.url("postgres"))
    replica.destroy()
    primary.destroy()


def has(replica, table):
    return replica.rows(f"SELECT 1 FROM pg_class WHERE relname = '{table}'")


def test_a_table_is_seen_that_commits_between_two_other_transactions(pair, open_recall):
    primary, replica = pair
    recall = open_recall(replica)
    with psycopg.connect(primary.url) as oldest, psycopg.connect(primary.url) as creating:
        oldest.execute("CREATE TABLE pending (n int)")
        creating.execute("CREATE TABLE late AS SELECT 7 AS n")
        primary.execute("CREATE TABLE newest (n int)")
        wait_until(lambda: has(replica, "newest"))
        assert [table.name for table in recall.schema().tables] == ["newest"]
        creating.commit()
        wait_until(lambda: has(replica, "late"))
        assert recall.query("SELECT n FROM late").rows == [(7,)]


def test_a_query_that_recovery_stops_is_run_again(pair, open_recall):
    primary, replica = pair
    primary.execute(
        """CREATE TABLE pause AS SELECT 60 AS seconds;
        CREATE VIEW slow AS SELECT seconds::float FROM pause, pg_sleep(seconds)"""
    )
    wait_until(lambda: has(replica, "slow"))
    with ThreadPoolExecutor() as threads:
        running = threads.submit(open_recall(replica, mask=False).query, "SELECT * FROM slow")
        wait_until(lambda: replica.rows("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        primary.execute("TRUNCATE pause; INSERT INTO pause VALUES (0)")
        assert running.result().rows == [(0,)]
