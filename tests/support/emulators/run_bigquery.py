"""Starts bqemulator on the given port. It runs in an environment of its own."""

import sys

from bqemulator.cli import main
from bqemulator.storage.engine import DuckDBEngine


def without_downloads(engine):
    """In place of fetching DuckDB's spatial extension, which no test needs."""
    engine.execute("SET autoinstall_known_extensions = false")


DuckDBEngine._load_spatial = without_downloads
DuckDBEngine._load_format_extensions = without_downloads
main(["start", "--rest-port", sys.argv[1], "--grpc-port", "0", "--log-level", "critical"])
