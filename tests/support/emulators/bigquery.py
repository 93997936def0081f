import re
from typing import ClassVar

import sqlglot
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from tests.support.emulators.base import ENDLESS_MARK, Front
from tests.support.loopback import Response

PROJECT = "shop-1"


class BigQueryDatabase(Front):
    engine = "bigquery"
    errors: ClassVar = {
        r'Referenced column "(\w+)" not found': r"Unrecognized name: \1 at [1:8]",
        r'Table "(\w+)" does not have a column named "(\w+)"': r"Name \2 not found inside \1 at [1:10]",
        r'Ambiguous reference to column name "(\w+)"': r"Column name \1 is ambiguous at [1:8]",
    }

    def __init__(self, client, name):
        super().__init__(client, name)
        self.url = f"bigquery://{PROJECT}/{name}?api_endpoint={self.endpoint}"
        self.admin = bigquery.Client(
            PROJECT, AnonymousCredentials(), client_options={"api_endpoint": str(client.base_url)}
        )
        self.admin.create_dataset(name)
        self._endless = None

    def execute(self, script):
        """Of standard SQL."""
        script = re.sub(r", PRIMARY KEY \(.*?\)| PRIMARY KEY| REFERENCES \w+ \(id\)", "", script)
        script = re.sub(
            r"ALTER TABLE (\w+) RENAME TO (\w+)", r"CREATE TABLE \2 AS SELECT * FROM \1; DROP TABLE \1", script
        )
        for statement in sqlglot.transpile(script, "postgres", "bigquery", comments=False):
            self.rows(statement)
        return self

    def rows(self, sql):
        config = bigquery.QueryJobConfig(default_dataset=f"{PROJECT}.{self.name}")
        return [tuple(row) for row in self.admin.query(sql, job_config=config, retry=None, job_retry=None).result()]

    @property
    def jobs(self):
        return [each.body["configuration"] for each in self.requests if each.body and "configuration" in each.body]

    def respond(self, request):
        if self._endless and self._endless["jobReference"]["jobId"] in request.path:
            return self._about_the_endless_job(request)
        if not (request.body and "configuration" in request.body):
            return self.forward(request)
        config = request.body["configuration"]
        sql = config["query"]["query"]
        if ENDLESS_MARK in sql:
            self._endless = request.body | {
                "status": {"state": "RUNNING"},
                "statistics": {"query": {"statementType": "SELECT"}},
            }
            return Response(self._endless)
        if config.get("dryRun") and (";" in sql or sql.split()[0].upper().strip("(") not in ("SELECT", "WITH")):
            # The emulator would run what it cannot classify.
            return Response(request.body | {"statistics": {"query": {"statementType": "SCRIPT"}}})
        size = self.bytes_of(sql)
        config["query"]["query"] = self.completed(sql)
        response = self.forward(request)
        config["query"]["query"] = sql
        if "error" in response.body:
            response.body["error"]["errors"][0]["message"] = self.reworded(response.body["error"]["message"])
        elif size:
            response.body["statistics"]["query"] |= {"totalBytesProcessed": str(size), "totalBytesBilled": str(size)}
        return response

    def _about_the_endless_job(self, request):
        if "/cancel" in request.path:
            self.stopped.set()
            return Response({"job": self._endless})
        if not self.stopped.wait(0.1):
            return Response(self._endless | {"jobComplete": False})
        error = {"reason": "stopped", "message": "Job execution was cancelled: User requested cancellation"}
        return Response({"error": {"code": 499, "message": error["message"], "errors": [error]}}, 499)
