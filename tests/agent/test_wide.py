import pytest

from recall.core.keys import with_inferred_keys
from recall.core.schema import Column, Schema, Table
from recall.sql.dialects import dialect_named


def schema_of(*tables):
    def table(name, *columns):
        return Table("main", name, name, "table", tuple(Column(each, each, "integer", "integer") for each in columns))

    return Schema(dialect_named("sqlite"), tuple(table(*text.split()) for text in tables), ("main",), "")


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        (["categories id", "products id category_id"], ["products.category_id categories.id"]),
        (["dim_customer CustomerId", "sales sale_id customerid"], ["sales.customerid dim_customer.CustomerId"]),
        (["customer c_custkey", "orders o_orderkey o_custkey"], ["orders.o_custkey customer.c_custkey"]),
        (["a id paid", "b id paid user_id"], []),
        (["new_users id", "old_users id", "posts id user_id"], []),
    ],
)
def test_keys_are_inferred_only_where_the_name_leads_to_one_table(tables, expected):
    keys = ((table, key) for table in with_inferred_keys(schema_of(*tables)).tables for key in table.foreign_keys)
    assert [f"{table.name}.{key.columns[0]} {key.table}.{key.references[0]}" for table, key in keys] == expected


def test_among_a_thousand_tables_names_values_and_the_join_path_find_the_right_ones(sqlite, open_recall):
    sqlite.execute(
        "BEGIN;"
        + "".join(f"CREATE TABLE filler_{n} (id integer, name text, amount real);" for n in range(1000))
        + "COMMIT"
    )
    sqlite.execute(
        """CREATE TABLE pilots (id integer, name text); CREATE TABLE glider (id integer, wingspan real);
           CREATE TABLE z9 (pilot_id integer, glider_id integer); CREATE TABLE zz (label text, email text);
           INSERT INTO zz VALUES ('Blue Heron', 'heron@example.com')"""
    )
    recall = open_recall(sqlite)
    tables = recall.context("Which pilots flew the longest wingspan?").tables
    assert (set(tables[:3]), len(tables)) == ({"pilots", "glider", "z9"}, 10)
    profiles = recall._wiring.database.profiles
    while profiles._unindexed:
        recall.context("Anything?")
    assert recall.context("Tell me of Blue Heron").tables[0] == "zz"
    assert not any("example" in phrase for phrase in profiles._holders)
