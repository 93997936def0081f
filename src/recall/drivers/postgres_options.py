"""Turns the options that Prisma, JDBC and other clients put in a PostgreSQL URL into libpq's."""

from collections.abc import Mapping

from psycopg.pq import Conninfo

from recall.drivers.url_options import Options, choice, read_options

SCHEMA = "schema"
_SCHEMA_OPTIONS = (SCHEMA, "currentSchema", "search_path")
_MODES = {mode: mode for mode in ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")}
_MODES |= {"no-verify": "require"}
_SWITCH = _MODES | {"true": "require", "1": "require", "": "require", "false": "disable", "0": "disable"}
_ACCEPTS = {"strict": "verify-full", "accept_invalid_certs": ""}
_FACTORIES = {
    "org.postgresql.ssl.NonValidatingFactory": "unchecked",
    "org.postgresql.ssl.DefaultJavaSSLFactory": "system",
    "org.postgresql.ssl.LibPQFactory": "",
}


def postgres_options(query: str, *, is_jdbc: bool) -> Options:
    """libpq's own options, and `SCHEMA`."""
    own = [option.keyword.decode() for option in Conninfo.get_defaults()]
    read = read_options(query, [*own, *_SCHEMA_OPTIONS, "ssl", "sslaccept", "sslfactory"])
    kept = {name: value for name, value in read.known.items() if name in own} | _encryption(read.known, is_jdbc)
    schemas = next(filter(None, map(read.known.get, _SCHEMA_OPTIONS)), "")
    return Options(kept | {SCHEMA: schemas}, read.passed_over)


def _encryption(given: Mapping[str, str], is_jdbc: bool) -> dict[str, str]:
    factory = choice(given, "sslfactory", _FACTORIES)
    switch = choice(given, "ssl", _SWITCH)
    if is_jdbc and switch == "require" and factory != "unchecked":
        switch = "verify-full"  # As the JDBC driver reads ssl=true.
    mode = choice(given, "sslmode", _MODES) or switch
    is_strict = mode != "disable" and choice(given, "sslaccept", _ACCEPTS)
    mode = "verify-full" if is_strict else mode
    trusts_system = mode == "verify-full" and (is_strict or factory == "system") and "sslrootcert" not in given
    return ({"sslmode": mode} if mode else {}) | ({"sslrootcert": "system"} if trusts_system else {})
