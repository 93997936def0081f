"""What can be checked of deploy/ without a Docker engine or a cluster."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from importlib.metadata import distribution
from pathlib import Path

import httpx2
import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement

from recall.app.configuration import configure
from tests.server.conftest import client
from tests.support.databases import free_port
from tests.support.processes import Process, Replica, program, scripted_provider
from tests.support.waiting import wait_until

pytestmark = pytest.mark.heavy
ROOT = Path(__file__).parent.parent
DEPLOY = ROOT / "deploy"
SECRETS = ("APP_API_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "GRAFANA_PASSWORD", "METRICS_KEY")


def compose(filled):
    shutil.copytree(DEPLOY, "deploy", dirs_exist_ok=True)
    text = (DEPLOY / ".env.example").read_text()
    Path("deploy/.env").write_text(re.sub(rf"^({'|'.join(filled)})=$", r"\1=made-up", text, flags=re.MULTILINE))
    command = [program("docker-compose", "COMPOSE_BIN"), "--profile", "monitoring", "config", "--format", "json"]
    return subprocess.run(command, cwd="deploy", capture_output=True, text=True, check=False)


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_password(missing):
    refused = compose([name for name in SECRETS if name != missing])
    assert (refused.returncode != 0, missing in refused.stderr) == (True, True)


def test_compose_gives_recall_settings_that_it_accepts(monkeypatch):
    services = json.loads(compose(SECRETS).stdout)["services"]
    mounted = [
        volume["source"] for each in services.values() for volume in each.get("volumes", ()) if volume["type"] == "bind"
    ]
    assert [Path(path).is_file() for path in mounted] == [True] * 4
    assert [name for name, service in services.items() if "healthcheck" not in service] == [
        "recall"
    ]  # The image has it.
    image = dict(re.findall(r"(RECALL_\w+)=(\S+)", (DEPLOY / "Dockerfile").read_text()))
    for name, value in (image | services["recall"]["environment"]).items():
        monkeypatch.setenv(name, value)
    settings = configure({}).settings
    assert (settings.db, settings.host, settings.redis_url) == ("demo", "0.0.0.0", "redis://:made-up@redis")
    assert settings.store == "postgresql://recall:made-up@postgres/recall"


def test_the_image_copies_what_is_there_and_is_not_root():
    text = (DEPLOY / "Dockerfile").read_text()
    copied = [path for line in re.findall(r"^COPY (?!--)(.*) \S+$", text, re.MULTILINE) for path in line.split()]
    admitted = tuple(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert copied
    assert [path for path in copied if not ((ROOT / path).exists() and path.startswith(admitted))] == []
    assert int(re.findall(r"^USER (\d+)", text, re.MULTILINE)[-1]) > 0


def installed_with(name, extras=()):
    """A distribution, and all that it requires."""
    found, waiting = {}, [(name, frozenset(extras))]
    while waiting:
        if (wanted := waiting.pop()) not in found:
            found[wanted] = own = distribution(wanted[0])
            for each in map(Requirement, own.requires or ()):
                if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *wanted[1])):
                    waiting.append((each.name, frozenset(each.extras)))
    return found.values()


@pytest.mark.skipif(sys.platform != "linux", reason="The image has Linux's wheels")
def test_the_image_has_each_system_library_that_a_wheel_links_to():
    files = [file for own in installed_with("recall-agent", ["trino"]) for file in own.files]
    libraries = {file.locate() for file in files if re.search(r"\.so(\.\d+)*$", file.name)}
    linked = subprocess.run(["readelf", "--dynamic", *libraries], capture_output=True, text=True, check=True).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", linked)) - {each.name for each in libraries}
    # Debian's libc6, libgcc-s1, libstdc++6 and zlib1g, which even a slim image has, since apt needs them.
    in_base = r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|resolv|gcc_s|stdc\+\+|z))\.so\.\d+"
    packages = {name.replace(".so.", "") for name in needed if not re.fullmatch(in_base, name)}
    (installed,) = re.findall(r"--no-install-recommends (.*?) &&", (DEPLOY / "Dockerfile").read_text())
    assert packages == set(installed.split())


def test_the_kustomize_base_fits_the_schema_of_kubernetes():
    built = subprocess.check_output([program("kubectl", "KUBECTL_BIN"), "kustomize", DEPLOY / "kubernetes"])
    resources = {resource["kind"]: resource for resource in yaml.safe_load_all(built)}
    for resource in resources.values():
        kubernetes_validate.validate(resource, kubernetes_validate.latest_version(), strict=True)
    labels = resources["Deployment"]["spec"]["template"]["metadata"]["labels"]
    assert (
        resources["Service"]["spec"]["selector"]
        == resources["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"]
        == labels
    )
    assert (
        resources["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"]
        == resources["Deployment"]["metadata"]["name"]
    )


def test_the_blueprint_refers_to_what_it_defines():
    blueprint = yaml.safe_load((DEPLOY / "render.yaml").read_text())
    web, *others = blueprint["services"]
    assert (ROOT / web["dockerfilePath"]).is_file()
    named = {each[kind]["name"] for each in web["envVars"] for kind in ("fromDatabase", "fromService") if kind in each}
    assert named == {each["name"] for each in (*others, *blueprint["databases"])}


def test_every_panel_has_data_on_a_real_prometheus(tmp_path):
    def write(shown):
        if "zanzibar" in shown:
            return "SELECT nope FROM tenants"
        return f"SELECT max({'name' if 'That failed' in shown else 'title'}) FROM tenants"

    key, port, shipped = "k" * 32, free_port(), DEPLOY / "monitoring/prometheus.yaml"
    with (
        closing(scripted_provider(write)) as provider,
        closing(Replica(**provider.variables, DATABASE_URL="demo", APP_API_KEY=key, METRICS_KEY="m" * 32)) as server,
        client(server.ready().url, key) as api,
    ):
        # The shipped file, with this server's address and key in place of the container's.
        config = yaml.safe_load(shipped.read_text())
        (job,) = config["scrape_configs"]
        job["dns_sd_configs"], job["static_configs"] = [], [{"targets": [f"127.0.0.1:{server.port}"]}]
        job["authorization"]["credentials_file"] = os.fspath(tmp_path / "key")
        config["global"]["scrape_interval"] = "300ms"
        (tmp_path / "key").write_text("m" * 32)
        (tmp_path / "config").write_text(yaml.dump(config))
        subprocess.run([program("promtool", "PROMETHEUS_BIN"), "check", "config", "--syntax-only", shipped], check=True)
        flags = [
            f"--config.file={tmp_path / 'config'}",
            f"--web.listen-address=127.0.0.1:{port}",
            "--storage.tsdb.path=data",
        ]
        with closing(Process([program("prometheus", "PROMETHEUS_BIN"), *flags], port)) as prometheus:

            def values(query):
                for variable, value in {
                    "$__rate_interval": "1m",
                    "$prompt_price": "1",
                    "$completion_price": "5",
                }.items():
                    query = query.replace(variable, value)
                reply = httpx2.get(f"{prometheus.url}/api/v1/query", params={"query": query}, trust_env=False)
                return [float(each["value"][1]) for each in reply.json()["data"]["result"]] if reply.is_success else []

            prometheus.ready()
            api.events("Which zanzibar is oldest?")
            wait_until(lambda: values("recall_query_errors_total") == [1])
            for question in ("What is the total revenue?", "Which tenant comes last?", "Which zanzibar is oldest?"):
                api.events(question)
            api.post("/api/v1/memory/correct", json={"topic": "revenue", "text": "Net."})
            wait_until(lambda: values("recall_corrections_total") == [1])
            panels = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())["panels"]
            found = {
                (panel["title"], target["refId"]): values(target["expr"])
                for panel in panels
                for target in panel["targets"]
            }
    assert [
        name for name, each in found.items() if not (each and all(map(math.isfinite, each)) and max(each) > 0)
    ] == []
    assert found["Success rate", "A"] == [pytest.approx(2 / 3, abs=0.25)]  # Rates are extrapolated.
    assert (min(found["Hit rate by layer", "A"]) < 1, max(found["Hit rate by layer", "A"])) == (True, 1)
