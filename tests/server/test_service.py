import re
import signal
import socket
import subprocess
import sys

import httpx2
import pytest

from recall.cli.main import main
from recall.server import page
from recall.server.protection import MAX_BODY_BYTES

ELSEWHERE = "https://elsewhere.example"


def outcome(reply):
    error = reply.json()["error"]
    assert error["hint"]
    return reply.status_code, error["code"]


@pytest.mark.parametrize("route", ["/", "/api/v1/memory", "/mcp"])
def test_other_hosts_and_origins_are_refused(open_api, route):
    api = open_api(None)
    assert outcome(api.post(route, headers={"Host": "elsewhere.example"})) == (421, "bad_host")
    for origin in (ELSEWHERE, "null", "http://127.0.0.1:1"):
        assert outcome(api.post(route, headers={"Origin": origin})) == (403, "bad_origin")


def test_allowed_hosts_and_origins_are_served(open_api):
    api = open_api(None, allowed_hosts=["*.team.example"], allowed_origins=[f"{ELSEWHERE}/"])
    reply = api.get("/api/v1/memory", headers={"Host": "recall.team.example", "Origin": ELSEWHERE})
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, ELSEWHERE)


def test_sizes_are_limited(api):
    large = b"x" * (MAX_BODY_BYTES + 1)
    assert outcome(api.post("/api/v1/ask", content=large)) == (413, "too_large")
    for route in ("/api/v1/ask", "/mcp"):
        chunked = api.post(route, content=iter([large]), headers={"Content-Type": "application/json"})
        assert outcome(chunked) == (413, "too_large")
    assert outcome(api.post("/api/v1/ask", json={"prompt": "x" * 2001})) == (422, "bad_request")


def test_every_error_is_json(open_api):
    api = open_api(None)
    assert outcome(api.get("/api/v1/nothing")) == (404, "not_found")
    assert outcome(api.get("/api/v1/ask")) == (405, "method_not_allowed")
    assert outcome(api.post("/api/v1/ask", content="{", headers={"Content-Type": "application/json"}))[0] == 422
    assert outcome(api.get("/api/v1/schema")) == (409, "no_database")


def test_health_reports_each_dependency(api):
    health = api.get("/health/dependencies").json()
    assert health["status"] == "healthy"
    assert list(health["checks"]) == ["database", "knowledge", "learnings", "model", "embedder", "audit"]
    api.post("/api/v1/memory", json={"topic": "fiscal year", "text": "It starts in April."})
    after = api.get("/api/v1/health").json()
    assert after["checks"]["knowledge"]["count"] == health["checks"]["knowledge"]["count"] + 1


def test_a_database_that_is_down_fails_readiness_and_not_liveness(open_api):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        api = open_api(f"postgresql://ada:secret@127.0.0.1:{closed.getsockname()[1]}/shop")
        reply = api.get("/health/dependencies")
    assert (reply.status_code, reply.json()["checks"]["database"]["status"]) == (503, "unhealthy")
    assert "secret" not in reply.text
    assert api.get("/health").status_code == 200


def test_a_page_that_was_not_built_says_what_to_do(open_api, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "FOLDER", tmp_path)
    reply = open_api(None).get("/")
    assert "Install Node" in reply.text
    assert "script-src 'self';" in reply.headers["content-security-policy"]


def test_a_model_that_was_decided_cannot_be_replaced(api):
    assert outcome(api.post("/api/v1/setup", json={"provider": "local"})) == (400, "bad_settings")


def test_a_port_in_use_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "--port" in capsys.readouterr().err


def test_the_demo_prints_its_address_and_its_suggestions_need_no_model():
    command = [sys.executable, "-m", "recall", "demo", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx2.Client(base_url=f"{url}/api/v1", timeout=60, trust_env=False) as client:
                questions = client.get("setup").json()["suggestions"]
                assert {client.post("ask", json={"prompt": each}).json()["status"] for each in questions} == {
                    "answered"
                }
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.mark.heavy
def test_no_generated_request_gets_a_server_error(api):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}/openapi.json"]
    checks = ["--checks", "not_a_server_error,response_schema_conformance", "--phases", "coverage,fuzzing"]
    quick = ["--seed", "1", "--max-examples", "15", "--generation-database", "none"]
    # A made-up URL must not be connected to, and a new key would shut out every later request.
    checks += ["--exclude-path-regex", "/connections|/keys$"]
    run = subprocess.run([*command, *checks, *quick], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    assert re.search(r"Tested: [2-9]\d", run.stdout)
