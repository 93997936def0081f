"""CSV, Excel, JSON and Parquet files as tables. Each is read once, into a DuckDB file in the user's cache."""
