import os
from contextlib import ExitStack, closing
from functools import partial

import platformdirs
import pytest
from hypothesis import HealthCheck, settings

from recall import Recall
from recall.app.configuration import configure
from recall.app.storage import store_of
from tests.support.cases import SHOP
from tests.support.clickhouse import ClickHouseEngine
from tests.support.command import run_command
from tests.support.databases import PostgresServer, SQLiteDatabase
from tests.support.emulators.base import Emulator
from tests.support.engines import MySQLServer, TrinoServer
from tests.support.loopback import Loopback

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_USER_CACHE = str(platformdirs.user_cache_path("recall"))
_OUTSIDE_SETTINGS = ("RECALL_", "PG", "DATABASE_URL", "GEMINI_", "GOOGLE_", "OPENAI_", "ANTHROPIC_", "OLLAMA_")
_OUTSIDE_SETTINGS += ("APP_API_KEY", "METRICS_KEY", "REDIS_URL", "OTEL_", "LOG_LEVEL", "BIGQUERY_EMULATOR", "DBT_")
# Else the warehouses' drivers ask the clouds' metadata addresses where they are running.
os.environ |= {"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "NO_GCE_CHECK": "true"}


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path, tmp_path_factory):
    """Each test has a project folder of its own and none of the developer's settings. Only marked ones get models."""
    for name in [name for name in os.environ if name.startswith(_OUTSIDE_SETTINGS)]:
        monkeypatch.delenv(name)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    for name in ("SNOWFLAKE_HOME", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path))
    if request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("RECALL_CACHE_DIR", _USER_CACHE)
        # Half the default's download, and faster.
        monkeypatch.setenv("RECALL_MODEL", "local:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    else:
        monkeypatch.setenv("RECALL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
        monkeypatch.setenv("RECALL_EMBEDDER", "none")
        monkeypatch.setenv("RECALL_MODEL", "none")


@pytest.fixture(scope="session")
def postgres_server():
    server = PostgresServer()
    yield server
    server.destroy()


@pytest.fixture(scope="session")
def mysql_server():
    server = MySQLServer()
    yield server
    server.destroy()


@pytest.fixture(scope="session")
def trino_server():
    server = TrinoServer()
    yield server
    server.destroy()


@pytest.fixture(scope="session")
def clickhouse_server(tmp_path_factory):
    server = ClickHouseEngine(tmp_path_factory.mktemp("clickhouse"))
    yield server
    server.destroy()


@pytest.fixture(scope="session")
def bigquery_server():
    from tests.support.emulators.bigquery import BigQueryDatabase

    server = Emulator(BigQueryDatabase)
    yield server
    server.destroy()


@pytest.fixture(scope="session")
def snowflake_server():
    from tests.support.emulators.snowflake import SnowflakeDatabase

    server = Emulator(SnowflakeDatabase)
    yield server
    server.destroy()


@pytest.fixture
def postgres(postgres_server):
    return postgres_server.create()


@pytest.fixture
def sqlite(tmp_path):
    return SQLiteDatabase(tmp_path / "shop.sqlite")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """An empty database, once for each engine."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def shop(database):
    return database.execute(SHOP)


@pytest.fixture
def sqlite_shop(sqlite):
    return sqlite.execute(SHOP)


@pytest.fixture
def open_recall():
    """Opens a Recall that is closed after the test. `model` may be a scripted one."""
    with ExitStack() as stack:

        def opener(database=None, model=None, **settings):
            is_scripted = not isinstance(model, str | None)
            recall = Recall(getattr(database, "url", database), model=None if is_scripted else model, **settings)
            if is_scripted:
                recall._wiring.model = model
            return stack.enter_context(recall)

        yield opener


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda respond: stack.enter_context(closing(Loopback(respond)))


@pytest.fixture
def store(tmp_path):
    with closing(store_of(configure({"home": tmp_path / "home"}))) as store:
        yield store


@pytest.fixture
def cli(capsys, monkeypatch):
    return partial(run_command, capsys, monkeypatch)
