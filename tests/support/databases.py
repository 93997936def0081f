"""Real databases to test on."""

import itertools
import os
import pwd
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresServer:
    def __init__(self, primary=None):
        """With `primary`, it is that server's replica, and stops any query that is in the way."""
        initdb = shutil.which("initdb", path=os.environ.get("POSTGRES_BIN"))
        assert initdb, "PostgreSQL was not found. `make test` installs it."
        self._programs = Path(initdb).parent
        self._folder = Path(tempfile.mkdtemp(prefix="recall-postgres-"))
        self._numbers = itertools.count()
        self._user = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid}
        self.port = free_port()
        if primary:
            self._run("pg_basebackup", "-D", "data", "-R", "-N", "-c", "fast", "-d", primary.url("postgres"))
        else:
            self._run("initdb", "-D", "data", "-U", "admin", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        rules = self._folder / "data" / "pg_hba.conf"
        rules.write_text("host all guarded 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        self.control("start")

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off -c max_connections=200"
        options += " -c max_standby_streaming_delay=0"
        self._run("pg_ctl", action, "-D", "data", "-w", "-m", "fast", "-l", "log", "-o", options)

    def destroy(self):
        self.control("stop")
        shutil.rmtree(self._folder)

    def url(self, database, user="admin"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def create(self):
        name = f"test{next(self._numbers)}"
        PostgresDatabase(self.url("postgres")).execute(f"CREATE DATABASE {name}")
        return PostgresDatabase(self.url(name))

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._user)


class PostgresDatabase:
    engine = "postgres"

    def __init__(self, url):
        self.url = url

    def execute(self, script):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(script)
        return self

    def rows(self, sql):
        with psycopg.connect(self.url) as connection:
            return connection.execute(sql).fetchall()


class SQLiteDatabase:
    engine = "sqlite"

    def __init__(self, path):
        self.url = str(path)
        self.execute("VACUUM")

    def execute(self, script):
        with closing(sqlite3.connect(self.url)) as connection:
            connection.executescript(script)
        return self

    def rows(self, sql):
        with closing(sqlite3.connect(self.url)) as connection:
            return connection.execute(sql).fetchall()
