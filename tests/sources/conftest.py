import pytest

from tests.support.engines import DuckDatabase


@pytest.fixture(
    params=[
        "sqlite",
        "postgres",
        "duckdb",
        *(
            pytest.param(name, marks=pytest.mark.heavy)
            for name in ("mysql", "trino", "clickhouse", "bigquery", "snowflake")
        ),
    ]
)
def database(request, tmp_path):
    """An empty database, once for every engine."""
    if request.param == "duckdb":
        return DuckDatabase(tmp_path / "shop.duckdb")
    return (
        request.getfixturevalue(request.param)
        if request.param == "sqlite"
        else request.getfixturevalue(f"{request.param}_server").create()
    )
