"""The real ClickHouse engine, embedded. A process can have only one, so each test gets a database in it."""

import itertools
import json
import re
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import clickhouse_connect

_OF_THE_TRANSPORT = {"database", "query_id", "session_id", "wait_end_of_query", "client_protocol_version"}


class ClickHouseEngine:
    def __init__(self, folder):
        self.folder, self._numbers = folder, itertools.count()
        self._client = self.connect()

    def connect(self, database=None):
        return clickhouse_connect.get_client(interface="chdb", path=str(self.folder), database=database)

    def create(self):
        self._client.command(f"CREATE DATABASE {(name := f'test{next(self._numbers)}')}")
        return ClickHouseDatabase(self, name)

    def destroy(self):
        self._client.close()


class ClickHouseDatabase:
    engine = "clickhouse"

    def __init__(self, server, name):
        self.url, self.name, self._server = f"chdb://{server.folder}?database={name}", name, server

    def execute(self, script):
        """Of standard SQL."""
        script = re.sub(r", PRIMARY KEY \(.*?\)| PRIMARY KEY| REFERENCES \w+ \(id\)|--.*|\+00(?=')", "", script)
        script = re.sub(r"ALTER TABLE (\w+) RENAME TO", r"RENAME TABLE \1 TO", script).replace(
            "timestamptz", "timestamp"
        )
        return self.execute_own(f"SET data_type_default_nullable = 1; {script}".replace("\\", "\\\\"))

    def execute_own(self, script):
        with closing(self._server.connect(self.name)) as client:
            for statement in filter(str.strip, script.split(";")):
                is_bare = statement.lstrip().startswith("CREATE TABLE") and not re.search(
                    "ENGINE| AS SELECT", statement
                )
                client.command(statement + " ENGINE = MergeTree ORDER BY tuple()" * is_bare)
        return self

    def rows(self, sql):
        with closing(self._server.connect(self.name)) as client:
            return list(map(tuple, client.query(sql).result_rows))


class HttpFront:
    """Emulates the server's HTTP interface in front of the embedded engine."""

    def __init__(self, engine):
        self.settings = sent = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                given = dict(parse_qsl(urlsplit(self.path).query))
                sql = given.pop("query", "") + self.rfile.read(int(self.headers["Content-Length"])).decode()
                sent.append(given)
                try:
                    result = _run(engine.folder, sql, given)
                    status, body = 200, result.bytes()
                    header = "X-ClickHouse-Summary", json.dumps({"read_bytes": str(result.storage_bytes_read())})
                except RuntimeError as error:
                    status, body = 500, str(error).encode()
                    header = "X-ClickHouse-Exception-Code", re.search(r"Code: (\d+)", str(error))[1]
                self.send_response(status)
                self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _run(folder, sql, given):
    import chdb

    with closing(chdb.connect(str(folder))) as connection:
        connection.query(f"USE {given.get('database', 'default')}")
        for name in sorted(given.keys() - _OF_THE_TRANSPORT, key=lambda name: name == "readonly"):
            connection.query(f"SET {name} = '{given[name]}'")
        sql, _, form = sql.partition("\n FORMAT ")
        return connection.query(sql, form or "TabSeparated")
