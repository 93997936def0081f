"""Reads what the current login may select from, in every schema."""

from collections import defaultdict
from typing import Any

import psycopg

from recall.core.schema import STORE_SCHEMA, Column, ColumnKind, ForeignKey, Schema, Table, TableKind
from recall.sql.dialects.postgres import DIALECT

_TABLE_KINDS: dict[str, TableKind] = {
    "r": "table",
    "v": "view",
    "m": "materialized view",
    "p": "partitioned table",
    "f": "foreign table",
}
_COLUMN_KINDS: dict[str, ColumnKind] = {"S": "text", "E": "text", "N": "number", "D": "time", "B": "boolean"}

# Any change to a catalog row gives it a new xmin. Objects that users create have ids from 16384 up.
_WATCHED = {
    "pg_class": "oid >= 16384 AND relpersistence <> 't'",
    "pg_attribute": "attrelid >= 16384",
    "pg_constraint": "oid >= 16384",
    "pg_description": "objoid >= 16384",
    "pg_rewrite": "oid >= 16384",
    "pg_proc": "oid >= 16384",
    "pg_inherits": "true",
    "pg_policy": "true",
    "pg_enum": "true",
    "pg_namespace": "true",
    "pg_auth_members": "true",
}
_BYPASSES = "(SELECT rolsuper OR rolbypassrls FROM pg_catalog.pg_roles WHERE rolname = current_user)"
_FINGERPRINT = "SELECT md5(concat_ws('/', current_schemas(false), {}, {}))".format(
    _BYPASSES,
    ", ".join(
        f"(SELECT count(*) || ':' || coalesce(sum(xmin::text::bigint), 0) FROM pg_catalog.{catalog} WHERE {condition})"
        for catalog, condition in _WATCHED.items()
    ),
)

_TABLES = f"""
    SELECT c.oid, n.nspname, c.relname,
           CASE WHEN pg_table_is_visible(c.oid) AND c.relname !~* '^(pg_|information_schema)' THEN ''
                ELSE quote_ident(n.nspname) || '.' END || quote_ident(c.relname),
           c.relkind, coalesce(obj_description(c.oid, 'pg_class'), ''),
           CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid) ELSE '' END
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT c.relispartition
      AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', '{STORE_SCHEMA}')
      AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
      AND NOT EXISTS (
          SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')
    ORDER BY n.nspname, c.relname"""

_COLUMNS = """
    SELECT a.attrelid, a.attname, quote_ident(a.attname), format_type(a.atttypid, a.atttypmod), t.typcategory,
           coalesce(nullif(t.typbasetype, 0), t.oid) IN (20, 21, 23), NOT a.attnotnull,
           coalesce(col_description(a.attrelid, a.attnum), ''),
           ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid IN (t.oid, t.typbasetype) ORDER BY enumsortorder)
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = ANY(%s::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
      AND has_column_privilege(a.attrelid, a.attnum, 'SELECT')
    ORDER BY a.attrelid, a.attnum"""

# A foreign key that is declared on the partitions describes the whole table too.
_KEYS = """
    SELECT coalesce(pg_partition_root(k.conrelid)::oid, k.conrelid), k.contype,
           coalesce(pg_partition_root(k.confrelid)::oid, k.confrelid),
           ARRAY(SELECT attname::text FROM unnest(k.conkey) WITH ORDINALITY u(number, place)
                 JOIN pg_attribute ON attrelid = k.conrelid AND attnum = u.number ORDER BY u.place),
           ARRAY(SELECT attname::text FROM unnest(k.confkey) WITH ORDINALITY u(number, place)
                 JOIN pg_attribute ON attrelid = k.confrelid AND attnum = u.number ORDER BY u.place)
    FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
    WHERE k.contype = 'f' OR (k.contype = 'p' AND NOT c.relispartition)
    ORDER BY k.conkey, k.conname"""

_ANCESTORS = """
    WITH RECURSIVE line AS (
        SELECT inhrelid AS child, inhparent AS ancestor FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
        WHERE NOT c.relispartition
        UNION SELECT child, inhparent FROM line JOIN pg_inherits ON inhrelid = ancestor)
    SELECT child, ancestor FROM line ORDER BY 1, 2"""

_PARTITIONS = """
    SELECT pg_partition_root(oid)::oid, array_agg(relname::text) FROM pg_class
    WHERE relispartition AND relkind IN ('r', 'p', 'f') GROUP BY 1"""

_FUNCTIONS = """
    SELECT p.proname, bool_or(p.oid >= 16384 AND (p.provolatile = 'v' OR p.prosecdef) AND d.objid IS NULL),
           bool_and(d.objid IS NOT NULL AND p.provolatile = 'i' AND NOT p.prosecdef)
    FROM pg_proc p LEFT JOIN pg_depend d ON d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'
    GROUP BY 1"""

# A policy may read the setting itself, or through a function.
_UNSET_SETTINGS = r"""
    SELECT p.polrelid, named[1] FROM pg_policy p
    LEFT JOIN pg_depend d ON d.classid = 'pg_policy'::regclass AND d.objid = p.oid
    LEFT JOIN pg_proc f ON d.refclassid = 'pg_proc'::regclass AND f.oid = d.refobjid,
    regexp_matches(concat(pg_get_expr(p.polqual, p.polrelid), f.prosrc),
                   'current_setting\s*\(\s*''([^'']+)', 'gi') named
    WHERE p.polcmd IN ('r', '*') AND row_security_active(p.polrelid)
      AND EXISTS (SELECT FROM unnest(polroles) r WHERE CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END)
      AND CASE WHEN named[1] LIKE '%.%' THEN coalesce(current_setting(named[1], true), '') = '' END
    ORDER BY 2 DESC"""


def read_fingerprint(connection: psycopg.Connection[Any]) -> str:
    return str(connection.execute(_FINGERPRINT).fetchall()[0][0])


def read_schema(connection: psycopg.Connection[Any], fingerprint: str) -> Schema:
    entries = connection.execute(_TABLES).fetchall()
    sql_names = {entry[0]: entry[3] for entry in entries}

    columns: dict[int, list[Column]] = defaultdict(list)
    described = connection.execute(_COLUMNS, [list(sql_names)])
    for oid, name, sql_name, declared, category, is_integer, nullable, comment, labels in described:
        kind = "integer" if is_integer else _COLUMN_KINDS.get(category, "other")
        columns[oid].append(
            Column(name, sql_name, declared, kind, nullable, comment, tuple(labels), declared.endswith("citext"))
        )

    primary_keys: dict[int, tuple[str, ...]] = {}
    foreign_keys: dict[int, list[ForeignKey]] = defaultdict(list)
    for oid, key_type, target, own, references in connection.execute(_KEYS):
        if key_type == "p":
            primary_keys[oid] = tuple(own)
        elif target in sql_names:
            foreign_keys[oid].append(ForeignKey(tuple(own), sql_names[target], tuple(references)))

    copies: dict[int, list[ForeignKey]] = defaultdict(list)
    for oid, ancestor in connection.execute(_ANCESTORS):
        if ancestor in sql_names:
            inherited = tuple(column.name for column in columns[ancestor])
            copies[oid].append(ForeignKey(inherited, sql_names[ancestor], inherited))
    partitions = dict(connection.execute(_PARTITIONS).fetchall())
    unset = dict(connection.execute(_UNSET_SETTINGS).fetchall())

    tables = tuple(
        Table(
            namespace=namespace,
            name=name,
            sql_name=sql_name,
            kind=_TABLE_KINDS[table_kind],
            columns=tuple(columns[oid]),
            primary_key=primary_keys.get(oid, ()),
            foreign_keys=tuple(dict.fromkeys(foreign_keys[oid])),
            comment=comment,
            definition=definition,
            partitions=tuple(partitions.get(oid, ())),
            copied_from=tuple(copies[oid]),
            unset_setting=unset.get(oid, ""),
        )
        for oid, namespace, name, sql_name, table_kind, comment, definition in entries
    )
    functions = connection.execute(_FUNCTIONS).fetchall()
    search_path = connection.execute("SELECT current_schemas(false)::text[]").fetchall()[0][0]
    return Schema(
        sql_dialect=DIALECT,
        tables=tables,
        search_path=tuple(search_path),
        fingerprint=fingerprint,
        functions=frozenset(name for name, *_ in functions),
        custom_functions=frozenset(name for name, is_custom, _ in functions if is_custom),
        pure_functions=frozenset(name for name, _, is_pure in functions if is_pure),
    )
