"""Which adapter opens which server. Each is imported only when it is asked for, since drivers load slowly."""

from collections.abc import Mapping
from importlib import import_module

from recall.core.errors import RecallError
from recall.core.ports import Source

# A module of this package, with a function `from_url`, and its URLs' schemes.
_ADAPTERS = {
    "postgres": ("postgres", "postgresql"),
    "mysql": ("mysql", "mariadb"),
    "trino": ("trino",),
    "clickhouse": ("clickhouse", "clickhousedb", "chdb"),
}


def open_server(scheme: str, url: str, environment: Mapping[str, str]) -> tuple[Source, str] | None:
    """The source, not yet connected, and its address without a user or password. None for an unknown scheme."""
    if (adapter := next((name for name, schemes in _ADAPTERS.items() if scheme in schemes), None)) is None:
        return None
    try:
        opened: tuple[Source, str] = import_module(f"recall.sources.{adapter}").from_url(url, environment)
    except ModuleNotFoundError as error:
        extra = "" if error.name == "chdb" else f", or install Recall as `.[{adapter}]`"  # chDB is in no extra.
        hint = f"Run `pip install {str(error.name).replace('_', '-')}`{extra}."
        raise RecallError("missing_package", f"The driver for {scheme}:// is not installed.", hint) from error
    return opened
