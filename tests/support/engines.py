"""The further engines: DuckDB, MariaDB and Trino. Scripts are written in standard SQL, and each adapts them."""

import getpass
import itertools
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pymysql
import trino

from tests.support.databases import free_port


def _wait_until(attempt, process):
    for _ in range(600):
        try:
            return attempt()
        except Exception:
            assert process.poll() is None, "The server stopped."
            time.sleep(0.3)
    raise TimeoutError("The server did not start.")


class DuckDatabase:
    engine = "duckdb"

    def __init__(self, path):
        self.url = str(path)
        self.execute("CHECKPOINT")

    def execute(self, script):
        # A table that a key refers to cannot be altered.
        self.rows(re.sub(r" REFERENCES \w+ \(id\)", "", script))
        return self

    def rows(self, sql):
        with duckdb.connect(self.url) as connection:
            return connection.execute(sql).fetchall()


class _Server:
    def destroy(self):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._folder)


class MySQLServer(_Server):
    """MariaDB, or MySQL if MARIADB_BIN holds that instead."""

    def __init__(self):
        programs = os.environ.get("MARIADB_BIN")
        server = shutil.which("mariadbd", path=programs) or shutil.which("mysqld", path=programs)
        assert server, "MariaDB was not found. `make test-all` installs it."
        self._folder, self._numbers, self.port = (
            Path(tempfile.mkdtemp(prefix="recall-mysql-")),
            itertools.count(),
            free_port(),
        )
        options = ["--no-defaults", f"--datadir={self._folder}/data", f"--user={getpass.getuser()}"]
        install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"]
        subprocess.run(
            install if "maria" in server else [server, *options, "--initialize-insecure"],
            check=True,
            capture_output=True,
        )
        options += [
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            f"--socket={self._folder}/socket",
            "--loose-mysqlx=0",
        ]
        # The worst that a server could be set to, for a guard that reads quotes the usual way.
        options += ["--sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT", "--character-set-server=utf8mb4"]
        self._process = subprocess.Popen([server, *options], stderr=subprocess.DEVNULL)
        _wait_until(lambda: MySQLDatabase(self.port, None).rows("SELECT 1"), self._process)

    def create(self):
        name = f"test{next(self._numbers)}"
        MySQLDatabase(self.port, None).execute(f"CREATE DATABASE {name}")
        return MySQLDatabase(self.port, name)


class MySQLDatabase:
    engine = "mysql"

    def __init__(self, port, name):
        self.url = f"mysql://root@127.0.0.1:{port}/{name}"
        self._options = {"host": "127.0.0.1", "port": port, "user": "root", "database": name, "autocommit": True}

    def execute(self, script):
        with (
            pymysql.connect(**self._options, client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS) as connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(script.replace("timestamptz", "datetime").replace(":00+00'", ":00'"))
            while cursor.nextset():
                pass
        return self

    def rows(self, sql):
        with pymysql.connect(**self._options) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())


class TrinoServer(_Server):
    def __init__(self):
        programs = os.environ.get("TRINO_BIN")
        launcher = shutil.which("trino-server", path=programs)
        assert launcher, "Trino was not found. `make test-all` installs it."
        self._folder, self._numbers, self.port = (
            Path(tempfile.mkdtemp(prefix="recall-trino-")),
            itertools.count(),
            free_port(),
        )
        plugins = Path(launcher).parents[1] / "opt/trino-server/plugin"
        (self._folder / "plugin").mkdir()
        (self._folder / "etc/catalog").mkdir(parents=True)
        for name in ("tpch", "memory"):  # Loading all fifty plugins takes most of a minute.
            (self._folder / "plugin" / name).symlink_to(plugins / name)
            (self._folder / f"etc/catalog/{name}.properties").write_text(f"connector.name={name}\n")
        settings = {
            "jvm.config": "-Xmx2G\n-XX:TieredStopAtLevel=1\n-Djdk.attach.allowAttachSelf=true",
            "node.properties": "node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1",
            "config.properties": f"http-server.http.port={self.port}\ndiscovery.uri=http://127.0.0.1:{self.port}\nplugin.dir={self._folder}/plugin",
        }
        for name, text in settings.items():
            (self._folder / "etc" / name).write_text(text + "\n")
        command = ["sh", launcher, "run", f"--etc-dir={self._folder}/etc", f"--data-dir={self._folder}/data"]
        path = os.pathsep.join([str(Path(launcher).parent), os.environ["PATH"]])
        self._process = subprocess.Popen(
            command, env=os.environ | {"PATH": path}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _wait_until(
            lambda: TrinoDatabase(self.port, "default").rows("SELECT count(*) FROM tpch.tiny.region"), self._process
        )
        self.tpch = f"trino://test@127.0.0.1:{self.port}/tpch/tiny"

    def create(self):
        database = TrinoDatabase(self.port, name := f"test{next(self._numbers)}")
        return database.execute(f"CREATE SCHEMA {name}")


class TrinoDatabase:
    engine = "trino"

    def __init__(self, port, name):
        self.url = f"trino://test@127.0.0.1:{port}/memory/{name}"
        self._options = {"host": "127.0.0.1", "port": port, "user": "test", "catalog": "memory", "schema": name}

    def execute(self, script):
        script = re.sub(r", PRIMARY KEY \(.*?\)| PRIMARY KEY| REFERENCES \w+ \(id\)|--.*", "", script)
        script = re.sub(r"('[\d-]+ [\d:]+)\+00'", r"TIMESTAMP \1'", script)
        for old, new in {" text": " varchar", "timestamptz": "timestamp", "numeric": "decimal"}.items():
            script = script.replace(old, new)
        for statement in filter(str.strip, script.split(";")):
            self.rows(statement)
        return self

    def rows(self, sql):
        with closing(trino.dbapi.connect(**self._options)) as connection:
            return list(map(tuple, connection.cursor().execute(sql).fetchall()))
