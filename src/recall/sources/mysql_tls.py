"""The encryption that a MySQL URL asks for, in the words of MySQL's own client, JDBC, Prisma, Go or Node."""

import ssl
from collections.abc import Mapping
from typing import Any

from recall.core.errors import RecallError
from recall.drivers.url_options import choice

# From the weakest.
_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")


def _switch(on: str, off: str = "") -> dict[str, str]:
    return {"true": on, "1": on, "false": off, "0": off}


_MEANINGS: Mapping[str, Mapping[str, str]] = {
    "ssl-mode": {mode: mode for mode in _MODES}
    | {"disable": "DISABLED", "require": "REQUIRED", "trust": "REQUIRED", "verify-full": "VERIFY_IDENTITY"},
    "ssl": _switch("REQUIRED", "DISABLED")
    | {'{"rejectUnauthorized":true}': "VERIFY_IDENTITY", '{"rejectUnauthorized":false}': "REQUIRED"},
    "tls": _switch("VERIFY_IDENTITY", "DISABLED") | {"skip-verify": "REQUIRED", "preferred": "PREFERRED"},
    "useSSL": _switch("REQUIRED", "DISABLED"),
    "requireSSL": _switch("REQUIRED"),
    "verifyServerCertificate": _switch("VERIFY_CA"),
    "ssl_verify_cert": _switch("VERIFY_CA"),
    "ssl_verify_identity": _switch("VERIFY_IDENTITY"),
    "ssl_disabled": _switch("DISABLED"),
    "sslaccept": {"strict": "VERIFY_IDENTITY", "accept_invalid_certs": "REQUIRED"},
}
TLS_OPTIONS = (*_MEANINGS, "ssl_ca", "ssl_cert", "ssl_key")


def tls_mode(options: Mapping[str, str]) -> str:
    """Where several options speak, the strictest holds."""
    said = [mode for name, meanings in _MEANINGS.items() if (mode := choice(options, name, meanings))]
    mode = max(said, key=_MODES.index, default="")
    if "ssl_ca" in options and mode != "DISABLED":
        return "VERIFY_CA" if mode and mode != "VERIFY_IDENTITY" else "VERIFY_IDENTITY"
    return mode or ("REQUIRED" if "ssl_cert" in options else "PREFERRED")


def tls_arguments(options: Mapping[str, str]) -> dict[str, Any]:
    """For PyMySQL, which refuses a server without TLS when it is given a context."""
    if (mode := tls_mode(options)) in ("DISABLED", "PREFERRED"):
        return {"ssl_disabled": mode == "DISABLED"}
    # Prisma gives the server's certificate as sslcert. A client's own comes with a key.
    is_clients = "ssl_key" in options or "sslaccept" not in options
    try:
        context = ssl.create_default_context(
            cafile=options.get("ssl_ca", None if is_clients else options.get("ssl_cert"))
        )
        if is_clients and "ssl_cert" in options:
            context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"))
    except OSError as error:
        message = f"A certificate or key that the URL names cannot be read: {error.strerror}."
        raise RecallError("bad_database", message, "Check the paths in ssl_ca, ssl_cert and ssl_key.") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes for itself fail it.
    context.check_hostname = mode == "VERIFY_IDENTITY"
    context.verify_mode = ssl.CERT_NONE if mode == "REQUIRED" else ssl.CERT_REQUIRED
    return {"ssl": context}
