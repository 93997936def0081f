"""Checks that PostgreSQL itself keeps a tenant's login from other tenants' rows. Recall adds no filter to any query."""

from dataclasses import dataclass, replace
from typing import Any

import psycopg

from recall.core.errors import RecallError
from recall.core.schema import TENANT_SETTING, Schema

_LOGIN = """
    SELECT rolname, rolsuper OR rolbypassrls,
           has_function_privilege('pg_catalog.set_config(text, text, boolean)', 'EXECUTE')
    FROM pg_roles WHERE rolname = current_user"""
_SECURED = """
    SELECT oid::regclass::text, row_security_active(oid) FROM pg_class
    WHERE relrowsecurity AND has_any_column_privilege(oid, 'SELECT')"""
_APPLIES = "EXISTS (SELECT FROM unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END)"
_READS_THE_SETTING = f"""
    SELECT FROM pg_policy p
    WHERE {_APPLIES}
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
    WHERE c.oid IN (SELECT oid FROM unsafe)"""
# A table is some tenant's if it has their column or policy, or if it refers to or inherits from one that is.
_UNCOVERED = f"""
    WITH RECURSIVE owned AS (
        SELECT attrelid AS oid FROM pg_attribute WHERE attname ~* '^tenant(_?id)?$'
        UNION SELECT polrelid FROM pg_policy WHERE polcmd IN ('r', '*') AND pg_get_expr(polqual, polrelid) <> 'true'
        UNION SELECT child FROM owned JOIN (
            SELECT conrelid AS child, confrelid AS parent FROM pg_constraint WHERE contype = 'f'
            UNION ALL SELECT inhrelid, inhparent FROM pg_inherits) links ON parent = owned.oid
    )
    SELECT nspname, relname FROM owned JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE relkind IN ('r', 'p', 'm', 'f') AND (NOT relrowsecurity OR (
        SELECT bool_or(pg_get_expr(polqual, polrelid) = 'true') AND bool_and(polpermissive)
        FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND {_APPLIES}))"""


@dataclass(frozen=True)
class Tenancy:
    id: str | None
    """What the policies compare with on a login that all tenants share. None on a tenant's own login."""
    has_neighbours: bool = False
    """Whether another tenant's own login is to the same database."""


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
    unsafe = {row for query in (_UNSAFE, _UNCOVERED) for row in connection.execute(query)} if secured else set()
    hidden = [table.sql_name for table in schema.tables if (table.namespace, table.name) in unsafe]
    warnings = []
    if tenancy.has_neighbours and not secured:
        extent = "is a superuser, and reads all of it" if bypasses else "reads whatever it was granted"
        warnings.append(f"Several tenants' logins are to one database that has no row security. {login} {extent}.")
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
