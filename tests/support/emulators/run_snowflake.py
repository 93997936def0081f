"""Starts fakesnow on the given port. It runs in an environment of its own."""

import sys

import uvicorn
from fakesnow.server import app, shared_fs

shared_fs.duck_conn.execute("SET autoinstall_known_extensions = false")
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
