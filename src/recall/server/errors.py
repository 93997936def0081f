"""Every failure becomes JSON with a code and a hint here, and nowhere else."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from recall.core.errors import RecallError

_STATUSES: Mapping[str, int] = {
    **dict.fromkeys(("no_such_topic", "no_such_session", "no_answer", "unknown_metric", "no_such_dashboard"), 404),
    **dict.fromkeys(("topic_exists", "ambiguous_topic", "no_database"), 409),
    **dict.fromkeys(("connection_failed", "bad_database", "store_failed", "store_too_new"), 503),
    **dict.fromkeys(("busy", "shutting_down"), 503),
    **dict.fromkeys(("forbidden", "not_isolated"), 403),
    "model_rate_limited": 429,
    "timeout": 504,
}
MAX_BODY_BYTES = 1_000_000
UPLOADS = "/api/v1/uploads/"
"""The route under this has a larger limit, and counts for itself."""
_DOCS = "/docs describes every route."
BUG = "internal_error", "Recall failed in a way that it did not expect.", "Try again. The server's log has the cause."


def problem(status: int, code: str, message: str, hint: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    # A message may quote input that is not valid Unicode.
    message, hint = (text.encode(errors="replace").decode() for text in (message, hint))
    fields = {"code": code, "message": message, "hint": hint}
    return JSONResponse({"error": fields}, status, headers)


def too_large() -> JSONResponse:
    return problem(413, "too_large", f"The body is larger than {MAX_BODY_BYTES:,} bytes.", "Send less.")


def problem_of(error: RecallError, path: str = "") -> JSONResponse:
    is_the_models = error.code.startswith(("model_", "download_"))
    status = _STATUSES.get(error.code, 502 if is_the_models else 400)
    if path.startswith("/api/v1/connections") and error.code in ("connection_failed", "bad_database"):
        status = 400  # It is the caller's database that is at fault, and not the server's.
    headers = {"Retry-After": "1" if error.code == "busy" else "5"} if status in (429, 503) else None
    return problem(status, error.code, error.message, error.hint, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(RecallError)
    async def expected(request: Request, error: RecallError) -> JSONResponse:
        return problem_of(error, request.url.path)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        # Without the values, one of which may be a key.
        faults = [f"{_field(each['loc'])}: {_in_words(each)}" for each in error.errors()[:3]]
        hint = "Check the address's parameters." if request.method == "GET" else "Send JSON, as application/json."
        hint = (
            "Correct it, and try again."
            if all(each["type"].startswith("string_") for each in error.errors())
            else f"{hint} {_DOCS}"
        )
        return problem(422, "bad_request", f"{'; '.join(faults)}."[:600], hint)

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> JSONResponse:
        if error.status_code == 413:
            return too_large()
        code = HTTPStatus(error.status_code).phrase.lower().replace(" ", "_")
        return problem(error.status_code, code, f"{error.detail}.", _DOCS, error.headers)

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> JSONResponse:
        logging.getLogger("recall").error("A request failed: %s", type(error).__name__)
        return problem(500, *BUG)


def _in_words(fault: Mapping[str, Any]) -> str:
    """Pydantic would show a pattern."""
    if fault["type"] not in ("string_pattern_mismatch", "string_too_short"):
        return str(fault["msg"])
    return "It has a character that cannot be used" if str(fault["input"]).strip() else "It must not be blank"


def _field(location: Sequence[str | int]) -> str:
    return ".".join(part for part in location[1:] if isinstance(part, str)) or "The body"
