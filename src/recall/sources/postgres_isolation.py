"""Checks that PostgreSQL itself keeps a tenant's login from other tenants' rows. Recall adds no filter to any query."""

from dataclasses import dataclass, replace
from typing import Any

import psycopg

from recall.core.errors import RecallError
from recall.core.schema import Schema

TENANT_SETTING = "app.current_tenant_id"

_LOGIN = """
    SELECT rolname, rolsuper OR rolbypassrls,
           has_function_privilege('pg_catalog.set_config(text, text, boolean)', 'EXECUTE')
    FROM pg_roles WHERE rolname = current_user"""
_SECURED = """
    SELECT oid::regclass::text, row_security_active(oid) FROM pg_class
    WHERE relrowsecurity AND has_any_column_privilege(oid, 'SELECT')"""
_READS_THE_SETTING = """
    SELECT FROM pg_policy p
    WHERE EXISTS (SELECT FROM unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END)
      AND (strpos(pg_get_expr(polqual, polrelid), %(name)s) > 0 OR EXISTS (
          SELECT FROM pg_depend d JOIN pg_proc f ON d.refclassid = 'pg_proc'::regclass AND f.oid = d.refobjid
          WHERE d.classid = 'pg_policy'::regclass AND d.objid = p.oid))"""
# A view reads as its owner, unless it is security_invoker. A materialized view holds what its owner read.
_UNSAFE = """
    WITH RECURSIVE reads AS (
        SELECT DISTINCT r.ev_class AS reader, d.refobjid AS source FROM pg_rewrite r JOIN pg_depend d
        ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
        WHERE d.refobjid <> r.ev_class AND r.oid >= 16384
    ), secured AS (
        SELECT oid FROM pg_class WHERE relrowsecurity
        UNION SELECT reader FROM reads JOIN secured ON secured.oid = source
    ), unsafe AS (
        SELECT v.oid FROM reads JOIN pg_class v ON v.oid = reader JOIN pg_class t ON t.oid = source
        JOIN pg_roles o ON o.oid = v.relowner
        WHERE v.relkind = 'm' AND t.oid IN (SELECT oid FROM secured)
           OR t.relrowsecurity AND NOT coalesce((SELECT option_value::boolean FROM pg_options_to_table(v.reloptions)
                                                 WHERE option_name = 'security_invoker'), false)
              AND (o.rolsuper OR o.rolbypassrls
                   OR pg_has_role(o.oid, t.relowner, 'USAGE') AND NOT t.relforcerowsecurity)
        UNION SELECT reader FROM reads JOIN unsafe ON unsafe.oid = source
    )
    SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid IN (SELECT oid FROM unsafe)
       OR relkind IN ('r', 'p', 'm', 'f') AND NOT relrowsecurity AND EXISTS (
          SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname ~* '^tenant(_?id)?$')"""


@dataclass(frozen=True)
class Tenancy:
    id: str | None
    """What the policies compare with on a login that all tenants share. None on a tenant's own login."""


def isolated(schema: Schema, connection: psycopg.Connection[Any], tenancy: Tenancy) -> Schema:
    """Without what would show other tenants' rows. Raises `not_isolated` if the login itself would."""
    ((login, bypasses, may_set),) = connection.execute(_LOGIN).fetchall()
    secured = dict(connection.execute(_SECURED).fetchall())
    is_shared = tenancy.id is not None
    exempt = [name for name, is_active in secured.items() if not is_active]
    if exempt or (bypasses and is_shared):
        why = "it is a superuser or has BYPASSRLS" if bypasses else f"it owns {exempt[0]}"
        message = f"The login {login} bypasses row security, since {why}. Tenants would see each other's rows."
        raise RecallError("not_isolated", message, "Connect as a role that may only SELECT, and owns no table.")
    if is_shared and not (secured and connection.execute(_READS_THE_SETTING, {"name": TENANT_SETTING}).fetchall()):
        message = f"No row security policy holds the login {login} to {TENANT_SETTING}."
        raise RecallError("not_isolated", message, "Add the policies, or give each tenant a login in [tenants.NAME].")
    unsafe = set(connection.execute(_UNSAFE).fetchall()) if secured else set()
    hidden = [table.sql_name for table in schema.tables if (table.namespace, table.name) in unsafe]
    warnings = []
    if hidden:
        warnings.append(
            f"Tenants are kept from {', '.join(hidden)}, which row security does not cover. "
            "Give a table a policy, and make a view security_invoker."
        )
    if is_shared and may_set:
        warnings.append(
            f"The login {login} may call set_config, so only Recall's guard keeps a query from changing its tenant. "
            "Run: REVOKE EXECUTE ON FUNCTION set_config(text, text, boolean) FROM PUBLIC"
        )
    tables = tuple(
        replace(table, foreign_keys=tuple(key for key in table.foreign_keys if key.table not in hidden))
        for table in schema.tables
        if table.sql_name not in hidden
    )
    return replace(schema, tables=tables, warnings=tuple(warnings))
