"""Which adapter opens which server. Each is imported only when it is asked for, since drivers load slowly."""

from importlib import import_module

from recall.core.errors import RecallError
from recall.core.ports import Source
from recall.sources.urls import UrlContext

# A module of this package with a function `from_url`, the package of its driver, and its URLs' schemes.
_ADAPTERS = (
    ("postgres", "psycopg", ("postgres", "postgresql")),
    ("mysql", "pymysql", ("mysql", "mariadb")),
    ("trino", "trino", ("trino",)),
    ("clickhouse", "clickhouse-connect", ("clickhouse", "clickhousedb", "chdb")),
    ("bigquery", "google-cloud-bigquery", ("bigquery",)),
    ("snowflake", "snowflake-connector-python", ("snowflake",)),
)


def open_server(scheme: str, url: str, context: UrlContext) -> tuple[Source, str] | None:
    """The source, not yet connected, and its address without a user or password. None for an unknown scheme."""
    for adapter, package, _ in (each for each in _ADAPTERS if scheme in each[2]):
        try:
            opened: tuple[Source, str] = import_module(f"recall.sources.{adapter}").from_url(url, context)
        except ImportError as error:
            hint = f"Run `pip install {package}`, or install Recall as `.[{adapter}]`."
            hint = "Run `pip install chdb`." if error.name == "chdb" else hint  # It is in no extra.
            raise RecallError("missing_package", f"The driver for {scheme}:// is not installed.", hint) from error
        return opened
    return None
