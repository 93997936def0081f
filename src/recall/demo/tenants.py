"""The sample shop's two tenants in PostgreSQL: its policies, and a login for each way of keeping tenants apart."""

import secrets
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from recall.core.schema import TENANT_SETTING

# The column that holds each table's tenant. The catalogue of products is common to both.
_COLUMNS = {"tenants": "id"} | dict.fromkeys(
    ("customers", "orders", "order_items", "order_status_history"), "tenant_id"
)
_TENANTS = (1, 2)
_CURRENT = f"nullif(current_setting('{TENANT_SETTING}', true), '')"
_LONGEST_PREFIX = 50


def add_tenants(connection: psycopg.Connection[Any]) -> dict[str, str]:
    """Returns each login's password, which is empty if the role was there before. No logins if none may be made."""
    ((database, schema),) = connection.execute("SELECT current_database(), current_schema()").fetchall()
    prefix = database.encode()[:_LONGEST_PREFIX].decode(errors="ignore")
    own = {f"{prefix}_tenant_{tenant}": tenant for tenant in _TENANTS}
    shared = f"{prefix}_app"
    for table, column in _COLUMNS.items():
        connection.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        # A login of the reader's own making sees the whole shop, until it sets a tenant.
        connection.execute(f"CREATE POLICY anyone ON {table} USING (coalesce({column}::text = {_CURRENT}, true))")
    try:
        with connection.transaction():
            passwords = {login: _create_login(connection, login, schema) for login in (shared, *own)}
    except psycopg.errors.InsufficientPrivilege:
        return {}
    for table, column in _COLUMNS.items():
        restrict = f"CREATE POLICY {{}} ON {table} AS RESTRICTIVE TO {{}} USING ({column}::text = {{}})"
        connection.execute(SQL(restrict).format(Identifier("shared_login"), Identifier(shared), SQL(_CURRENT)))
        for login, tenant in own.items():
            connection.execute(
                SQL(restrict).format(Identifier(f"tenant_{tenant}"), Identifier(login), Literal(str(tenant)))
            )
    return passwords


def _create_login(connection: psycopg.Connection[Any], name: str, schema: str) -> str:
    is_new = not connection.execute("SELECT FROM pg_roles WHERE rolname = %s", [name]).fetchall()
    password = secrets.token_hex(16) if is_new else ""
    if is_new:
        connection.execute(SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(Identifier(name), Literal(password)))
    grant = SQL("GRANT USAGE ON SCHEMA {0} TO {1}; GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO {1}")
    connection.execute(grant.format(Identifier(schema), Identifier(name)))
    return password
