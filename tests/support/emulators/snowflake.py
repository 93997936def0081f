import json
import re
from contextlib import closing
from typing import ClassVar

import snowflake.connector

from tests.support.emulators.base import ENDLESS_MARK, Front
from tests.support.loopback import Response


class SnowflakeDatabase(Front):
    engine = "snowflake"
    errors: ClassVar = {
        r'(?:Referenced column|does not have a column named) "(\w+)"': r"SQL compilation error: invalid identifier '\1'",
        r'Ambiguous reference to column name "(\w+)"': r"SQL compilation error:\nambiguous column name '\1'",
    }

    def __init__(self, client, name):
        super().__init__(client, name)
        self.port = int(self.endpoint.rpartition(":")[2])
        self.url = f"snowflake://ann:s3cret@127.0.0.1:{self.port}/{name}/public?account=acme&protocol=http"
        self.further_catalog = {"^SHOW PRIMARY KEYS IN DATABASE": "SHOW PRIMARY KEYS"}

    def execute(self, script):
        """Of standard SQL."""
        script = re.sub(r" REFERENCES \w+ \(id\)|--.*", "", script).replace("\\", "\\\\")
        self.rows(*filter(str.strip, script.split(";")))
        return self

    def rows(self, *statements):
        address = {"host": "127.0.0.1", "port": self.port, "protocol": "http", "account": "acme"}
        login = {"user": "admin", "password": "admin", "database": self.name, "schema": "public"}
        quiet = {"retry_max_attempts": 1, "enable_server_session_keep_alive_auto_detection": False}
        quiet["session_parameters"] = {"CLIENT_TELEMETRY_ENABLED": False}
        sent = len(self.requests)
        with closing(snowflake.connector.connect(**address, **login, **quiet)) as connection:
            rows = [connection.cursor().execute(statement).fetchall() for statement in statements][-1]
        del self.requests[sent:]
        return rows

    @property
    def statements(self):
        return [each.body["sqlText"] for each in self.requests if each.body and "sqlText" in each.body]

    def respond(self, request):
        if "login-request" in request.path:
            response = self.forward(request)
            response.body["data"] |= {"masterToken": "master", "sessionId": 7}
            asked = request.body["data"]["SESSION_PARAMETERS"]
            response.body["data"]["parameters"] += [{"name": name, "value": value} for name, value in asked.items()]
            return response
        if "query-request" not in request.path:
            return self.forward(request)
        sql, parameters = request.body["sqlText"], request.body.get("parameters") or {}
        if ";" in sql and parameters.get("MULTI_STATEMENT_COUNT") == 1:
            return _failure(8, "Actual statement count 2 did not match the desired statement count 1.")
        sent = self.completed(sql)
        if sql.startswith("EXPLAIN USING JSON "):
            sent = f"SELECT '{json.dumps({'GlobalStats': {'bytesAssigned': self.bytes_of(sql)}, 'Operations': []})}' AS content"
        elif sql == "SELECT SYSTEM$CANCEL_ALL_QUERIES(7)":
            self.stopped.set()
            sent = "SELECT 'query cancelled' AS status"
        elif ENDLESS_MARK in sql:
            is_cancelled = self.stopped.wait(int(parameters["STATEMENT_TIMEOUT_IN_SECONDS"]))
            return (
                _failure(604, "SQL execution canceled")
                if is_cancelled
                else _failure(630, "Statement reached its timeout")
            )
        request.body["sqlText"] = sent
        response = self.forward(request)
        request.body["sqlText"] = sql
        if not response.body["success"]:
            response.body["message"] = self.reworded(response.body["message"])
        return response


def _failure(number, message):
    code = f"{number:06d}"
    return Response(
        {"data": {"errorCode": code, "sqlState": "57014"}, "code": code, "message": message, "success": False}
    )
