"""Every setting. Each is an argument of Recall, a flag, a RECALL_* variable and a key in recall.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recall.core.queries import MAX_BYTES_BILLED, MAX_RESULT_BYTES


def _setting(default: Any, description: str, *, most: float | None = None, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"description": description, "most": most, "choices": choices})


def _secret(description: str) -> Any:
    return field(default=None, repr=False, metadata={"description": description})


@dataclass(frozen=True)
class Tenant:
    db: str | None = None
    """Its own login. Without one, it shares the main login, under that database's row security."""
    id: str | None = None
    """What the policies know it by, if that is not its name."""


OF_A_DATABASE = (
    *("db", "source_name", "time_zone", "max_rows", "timeout", "max_bytes_billed", "max_cost", "send_rows"),
    *("max_result_bytes", "max_query_memory"),
    *("mask", "mask_columns", "unmask_columns", "allow_tables", "deny_tables", "allow_functions"),
    *("encoding", "date_order", "decimal_mark", "header_row", "no_header", "text_columns", "total_rows"),
)
"""The settings that each of several databases may have for itself."""
MOST_DATABASES = 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    db: str | tuple[str, ...] | None = _secret("a database URL, a database or data file, a folder, or demo")
    databases: Mapping[str, Mapping[str, Any]] | None = _secret(
        'several databases, as {"NAME": URL or {"db": URL, ...}}'
    )
    database: str | None = _setting(None, "the only one of those to use")
    model: str | None = _setting(
        None, "gemini, anthropic, openai, ollama or local, each with an optional :NAME; or none"
    )
    home: str | None = _setting(None, "the folder that holds the memory")
    store: str | None = _secret("a PostgreSQL URL, to keep the memory there and not in the home")
    max_rows: int = _setting(1000, "the most rows that a query returns", most=10_000_000)
    timeout: float = _setting(15.0, "seconds after which a query is stopped", most=86_400)
    max_bytes_billed: int = _setting(MAX_BYTES_BILLED, "the most bytes that a warehouse may read for one request")
    max_result_bytes: int = _setting(MAX_RESULT_BYTES, "the most bytes of values that a query returns")
    max_query_memory: int = _setting(0, "the most bytes of memory that a query uses; 1 GB for a file")
    max_cost: float = _setting(10_000_000.0, "the highest estimated cost at which a query still runs")
    max_tables: int = _setting(0, "the most tables that a model is shown at first", most=1000)
    schema_tokens: int = _setting(30_000, "the size up to which a model is shown the whole schema", most=1_000_000)
    max_looks: int = _setting(12, "the most tool calls that a model makes for one request", most=100)
    max_look_seconds: float = _setting(90.0, "seconds after which a model must answer with what it has", most=86_400)
    max_look_tokens: int = _setting(300_000, "tokens after which a model must answer with what it has")
    model_timeout: float = _setting(0.0, "seconds to wait for one reply from a model", most=86_400)
    send_rows: bool = _setting(True, "let the model see data values")
    cache: bool = _setting(True, "reuse the model's earlier SQL for a repeated question")
    mask: bool = _setting(True, "hide personal data")
    mask_columns: tuple[str, ...] = _setting((), "further columns to hide, such as staff.salary")
    unmask_columns: tuple[str, ...] = _setting((), "columns never to hide")
    allow_tables: tuple[str, ...] = _setting((), "the only tables that may be read, such as sales.*")
    deny_tables: tuple[str, ...] = _setting((), "tables that may not be read")
    allow_functions: tuple[str, ...] = _setting((), "further SQL functions that queries may call")
    time_zone: str | None = _setting(None, "the zone whose days and months answers use, such as Europe/Paris")
    encoding: str | None = _setting(None, "the code page of files that are not Unicode, such as cp1251")
    date_order: str | None = _setting(
        None, "dmy or mdy, for a file with dates such as 3/4/2026", choices=("dmy", "mdy")
    )
    decimal_mark: str | None = _setting(None, ". or , for a file with numbers such as 1.234", choices=(".", ","))
    header_row: int = _setting(0, "the row that holds a file's column names, if it is not found", most=100_000)
    no_header: bool = _setting(False, "read a file's first row as data, and number its columns")
    text_columns: tuple[str, ...] = _setting((), "columns of a file that stay text, such as version")
    total_rows: str | None = _setting(
        None, "keep or drop, for rows of a file that may be totals of others", choices=("keep", "drop")
    )
    embedder: str = _setting("local", "local, ollama or gemini, the last two with an optional :NAME; or none")
    source_name: str | None = _setting(None, "a name for the database, so that its notes follow it to a new address")
    research: str | None = _secret("exa, or an MCP search server's URL, to search the web")
    research_tool: str | None = _setting(None, "the name of that server's search tool")
    host: str = _setting("127.0.0.1", "the address that the server listens on")
    port: int = _setting(8000, "the port that the server listens on", most=65_535)
    allowed_hosts: tuple[str, ...] = _setting((), "further names by which the server may be reached")
    allowed_origins: tuple[str, ...] = _setting((), "the origins of pages elsewhere that may call the server")
    rate_limit: int = _setting(600, "the most requests a minute that the server takes from one key or address")
    max_requests: int = _setting(1000, "the most requests that one server works on at a time")
    shutdown_timeout: float = _setting(30.0, "seconds that running answers get once the server is told to stop")
    redis_url: str | None = _secret("a Redis URL, for replicas to share their rate limits and result ids")
    log_level: str | None = _setting(
        None, "debug, info, warning or error, for the server's log", choices=("debug", "info", "warning", "error")
    )
    tenant: str | None = _setting(None, "the tenant to act as")
    tenants: Mapping[str, Tenant] | None = _secret('each tenant\'s own login or id, as {"NAME": {"db": URL}}')
    roots: tuple[str, ...] = _setting((), "further folders that a coding agent may have Recall read")
    team_folder: str | None = _setting(None, "a folder of the project whose files hold the notes, to share them by git")
    cache_dir: str | None = _setting(None, "the folder for models, samples and converted files")
