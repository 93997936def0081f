"""What goes wrong at a provider, in the ways that hosted models and Ollama share."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from recall.core.errors import ErrorCode, RecallError

_QUOTED_CHARACTERS = 400
_OVERFLOW = re.compile(r"context[ _](length|size|window)")


class ProviderError(RecallError):
    """`status` is the HTTP status, or 0 if none came. `wait` is how many seconds the provider asked for."""

    def __init__(self, code: ErrorCode, message: str, hint: str, status: int = 0, wait: float | None = None) -> None:
        super().__init__(code, message, hint)
        self.status = status
        self.wait = wait


class BusyError(ProviderError):
    """A failure that waiting may cure."""


def unavailable(message: str, hint: str, status: int, wait: float | None) -> ProviderError:
    # 501 says that the server will never do this.
    fault = BusyError if status >= 500 and status != 501 else ProviderError
    return fault("model_unavailable", message, hint, status, wait)


def rate_limited(name: str, wait: float | None) -> BusyError:
    hint = "Try again in a minute, or choose another --model."
    return BusyError("model_rate_limited", f"{name} is limiting the rate of requests.", hint, 429, wait)


def too_long(name: str) -> RecallError:
    hint = "Lower the schema_tokens or max_tables setting, or choose a model with a larger context."
    return RecallError("model_context", f"The prompt is too long for {name}.", hint)


def is_overflow(said: str) -> bool:
    """Servers that people run themselves have no common code for it."""
    return _OVERFLOW.search(said) is not None


def quote_error(body: object, secret: str = "") -> str:
    """The provider's own words, on one line."""
    while isinstance(body, Mapping) and (inner := body.get("message") or body.get("error") or body.get("detail")):
        body = inner
    said = str(body).replace(secret, "***") if len(secret) > 3 else str(body)
    return " ".join(said.split())[:_QUOTED_CHARACTERS].rstrip(".")


def seconds_to_wait(retry_after: str, now: datetime) -> float | None:
    """A Retry-After header holds seconds or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        until = parsedate_to_datetime(retry_after)
        return (until.replace(tzinfo=until.tzinfo or UTC) - now).total_seconds()
    return None
