"""Serves the built page, or says how to build it."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import Scope

FOLDER = Path(__file__).with_name("built")
_NOT_BUILT = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Recall</title>
<body style="font: 16px/1.6 system-ui; max-width: 36rem; margin: 15vh auto; padding: 1rem">
<h1>The page was not built</h1>
<p>Recall was installed without Node. Install Node 20.19 or later, then install Recall again; in a clone, run
<code>make page</code>.</p>
<p>The API is running, and is described in <a href="/openapi.json">openapi.json</a>.</p></html>
"""


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"  # Their names hold their hashes.
        return response


def serve_page(app: FastAPI) -> None:
    def built(name: str) -> Response:
        return FileResponse(FOLDER / name) if (FOLDER / name).is_file() else HTMLResponse(_NOT_BUILT)

    app.get("/", include_in_schema=False)(lambda: built("index.html"))
    app.get("/docs", include_in_schema=False)(lambda: built("docs.html"))
    if (FOLDER / "assets").is_dir():
        app.mount("/assets", GZipMiddleware(_Assets(directory=FOLDER / "assets")))
