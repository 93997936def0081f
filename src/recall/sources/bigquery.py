"""BigQuery. Every query has a dry run first, and then runs under a cap on the bytes that are billed."""

import json
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery

from recall.core.errors import ErrorCode, RecallError
from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
from recall.core.scanning import current_scans
from recall.core.schema import Column, Schema, Table
from recall.sources.bigquery_address import BigQueryAddress
from recall.sources.bigquery_catalog import Listing, read_schema
from recall.sources.billed_catalog import BilledCatalog
from recall.sources.faults import matched_fault, query_fault, timed_out
from recall.sources.limits import (
    CATALOG_LIMITS,
    SAMPLED_CHARACTERS,
    WAREHOUSE_SAMPLE_SECONDS,
    first_rows,
    reserve_bytes,
    too_many_bytes,
)
from recall.sources.urls import UrlContext
from recall.sql.dialects.bigquery import DIALECT

MOST_DATASETS = 50
# The driver would go on trying for ten minutes.
_PATIENCE: dict[str, Any] = {"retry": bigquery.DEFAULT_RETRY.with_timeout(3), "timeout": 20}
_LABELS = {"application": "recall"}
_DRIVER_ERRORS = (GoogleAPIError, GoogleAuthError, OSError, ValueError)
_ABOUT_THE_CONNECTION = ("authError", "backendError", "internalError", "accessNotConfigured", "billingNotEnabled")
_NO_PLACE = ("Not found: Dataset", "Not found: Project")
_FAULTS: tuple[tuple[str, ErrorCode], ...] = (
    (r"Unrecognized name: (?P<name>\w+)", "unknown_column"),
    (r"Name (?P<name>\S+) not found inside", "unknown_column"),
    (r"Not found: Table \S*\.(?P<name>[^\s.]+)", "unknown_table"),
    ("is ambiguous", "ambiguous_column"),
    (r"No matching signature for operator|Could not cast|Invalid cast|Bad \w+ value", "type_mismatch"),
    ("Function not found|No matching signature", "unknown_function"),
    ("Syntax error|neither grouped nor aggregated", "syntax_error"),
    ("Access Denied", "permission_denied"),
)


def from_url(url: str, context: UrlContext) -> tuple["BigQuerySource", str]:
    return BigQuerySource(address := BigQueryAddress.parse(url, context)), str(address)


class BigQuerySource:
    def __init__(self, address: BigQueryAddress) -> None:
        self._address = address
        self._catalog = BilledCatalog(self._list_tables, self._read_catalog, self._column_names)
        self._lock = threading.Lock()
        self._connected: bigquery.Client | None = None
        self._locations: dict[str, str] = {}

    def schema(self) -> Schema:
        return self._catalog.schema()

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        """A LIMIT does not lower the bill, but listing a table's rows is free. A view has none to list."""
        if table.kind != "table":
            outputs = ", ".join(DIALECT.quote_name(column.name) for column in columns)
            sql = f"SELECT {outputs} FROM {table.qualified_name(DIALECT)} LIMIT {limits.rows}"
            limits = replace(limits, seconds=WAREHOUSE_SAMPLE_SECONDS)
            return [tuple(map(_as_text, row)) for row in self._query(sql, limits, Cancellation()).rows]
        rows: list[Row] = []
        deadline, names = time.monotonic() + limits.seconds, {column.name for column in columns}
        with self._client(limits) as client:
            stored = client.get_table(_path(table), **_PATIENCE)
            # The values come in the table's order, whatever order is asked for.
            fields = [each for each in stored.schema if each.name in names]
            for page in client.list_rows(stored, fields, max_results=limits.rows, **_PATIENCE).pages:
                rows += (tuple(_as_text(row.get(column.name)) for column in columns) for row in page)
                if time.monotonic() > deadline:
                    break
        return rows

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        self._catalog.confirm(query)
        home = f"{self._address.project}.{self._address.home}" if self._address.home else None
        return replace(self._query(query.executable, limits, cancellation, home=home), sql=query.sql)

    def close(self) -> None:
        with self._lock:
            if self._connected:
                self._connected.close()
            self._connected = None

    def _query(
        self, sql: str, limits: Limits, cancellation: Cancellation, home: str | None = None, location: str | None = None
    ) -> Result:
        deadline = time.monotonic() + limits.seconds
        limits = replace(limits, bytes=min(limits.bytes, self._address.most_bytes))
        zone = [bigquery.ConnectionProperty("time_zone", limits.time_zone)] if limits.time_zone else []
        config = partial(bigquery.QueryJobConfig, default_dataset=home, labels=_LABELS, connection_properties=zone)
        with self._client(limits, cancellation) as client:
            start = partial(client.query, sql, location=location, job_retry=None, **_PATIENCE)
            estimate = _estimate(start(job_config=config(dry_run=True, maximum_bytes_billed=max(limits.bytes, 1))))
            cancellation.check()
            if (milliseconds := round((deadline - time.monotonic()) * 1000)) <= 0:
                raise timed_out(limits)
            allowed = reserve_bytes(self, estimate, limits)
            job = start(job_config=config(maximum_bytes_billed=allowed, job_timeout_ms=milliseconds))
            try:
                found = _wait_for(job, client, limits.rows + 1, milliseconds / 1000, cancellation)
            except _DRIVER_ERRORS:
                if time.monotonic() >= deadline and not cancellation.requested:
                    raise timed_out(limits) from None
                raise
            billed = job.total_bytes_billed or job.total_bytes_processed or 0
            current_scans().add(self, billed - estimate)
            rows = first_rows(found, limits)
        columns, types = [each.name for each in found.schema], [each.field_type for each in found.schema]
        return Result(sql, columns, types, rows[: limits.rows], len(rows) > limits.rows, 0, bytes_scanned=billed)

    def _list_tables(self) -> Listing:
        project = self._address.project
        with self._client(CATALOG_LIMITS) as client:
            datasets = self._address.datasets or [
                each.dataset_id for each in client.list_datasets(project, max_results=MOST_DATASETS + 1, **_PATIENCE)
            ]
            if len(datasets) > MOST_DATASETS:
                message = f"Recall reads up to {MOST_DATASETS} datasets, and {self._address} has more."
                raise RecallError("bad_database", message, "Name those that it needs, as /DATASET?datasets=a,b.")
            for name in set(datasets) - self._locations.keys():
                self._locations[name] = client.get_dataset(f"{project}.{name}", **_PATIENCE).location or ""
            tables = (
                each
                for name in datasets
                for each in client.list_tables(f"{project}.{name}", page_size=1000, **_PATIENCE)
            )
            return Listing(
                dict(self._locations), {(t.dataset_id, t.table_id): (t.table_type, t.created) for t in tables}
            )

    def _read_catalog(self, listing: Listing) -> Schema:
        def fetch(sql: str, location: str) -> list[Row]:
            limits = replace(CATALOG_LIMITS, rows=2**31 - 2, bytes=sys.maxsize)
            return self._query(sql, limits, Cancellation(), location=location or None).rows

        address = self._address
        return replace(read_schema(address.project, address.home, listing, fetch), warnings=address.warnings)

    def _column_names(self, table: Table) -> list[str]:
        with self._client(CATALOG_LIMITS) as client:
            return [each.name for each in client.get_table(_path(table), **_PATIENCE).schema]

    @contextmanager
    def _client(self, limits: Limits, cancellation: Cancellation | None = None) -> Iterator[bigquery.Client]:
        with self._lock:
            client = self._connected = self._connected or self._address.connect()
        try:
            yield client
        except _DRIVER_ERRORS as error:
            if cancellation:
                cancellation.check()
            raise self._translate(error, limits) from None

    def _translate(self, error: Exception, limits: Limits) -> RecallError:
        # The error's own text ends with the query, which holds the masking key.
        told: dict[str, str] = next(iter(error.errors), {}) if isinstance(error, GoogleAPICallError) else {}
        reason, message = told.get("reason"), told.get("message", "")[:500]
        if reason == "bytesBilledLimitExceeded":
            return too_many_bytes(limits)
        if "without a filter over column" in message:
            return query_fault("too_expensive", message, hint="Add a filter on that column.")
        if reason and reason not in _ABOUT_THE_CONNECTION and not message.startswith(_NO_PLACE):
            return matched_fault(message, _FAULTS)
        cause = message or (
            "the credentials were rejected" if isinstance(error, GoogleAuthError) else "it did not answer"
        )
        hint = "Check the project and the dataset, and sign in again with `gcloud auth application-default login`."
        return RecallError("connection_failed", f"Could not reach {self._address}: {cause.rstrip('.')}.", hint)


def _estimate(dry_run: bigquery.QueryJob) -> int:
    """A dry run is also the second wall, since BigQuery has no read-only mode."""
    if dry_run.statement_type not in ("SELECT", None):
        raise query_fault("refused", "it does more than read")
    return dry_run.total_bytes_processed or 0


def _wait_for(job: bigquery.QueryJob, client: bigquery.Client, rows: int, seconds: float, stop: Cancellation) -> Any:
    def cancel() -> None:
        with suppress(*_DRIVER_ERRORS):  # Its own time limit will stop it.
            client.cancel_job(job.job_id, location=job.location, **_PATIENCE)

    try:
        with stop.calling(threading.Thread(target=cancel, daemon=True).start):
            return job.result(max_results=rows, timeout=seconds, retry=_PATIENCE["retry"], job_retry=None)
    finally:
        if job.state != "DONE":
            cancel()


def _path(table: Table) -> str:
    return f"{table.namespace}.{table.name}"


def _as_text(value: object) -> str | None:
    if value is None:
        return None
    return (json.dumps(value, default=str) if isinstance(value, dict | list) else str(value))[:SAMPLED_CHARACTERS]
