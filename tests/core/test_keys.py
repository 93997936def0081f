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
