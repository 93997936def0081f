import pytest

from tests.support.metrics import DELIVERED, METRICS, ONLY_DELIVERED, TOTAL, write_knowledge

QUERIES = {"What came in | <b>net</b>?": TOTAL}


@pytest.fixture
def cli(cli, sqlite_shop, monkeypatch):
    monkeypatch.setenv("RECALL_DB", sqlite_shop.url)
    assert cli("load", write_knowledge(METRICS, QUERIES)).status == 0
    return cli


def test_metrics_are_listed_described_and_run(cli):
    options = ("--group-by", "status", "--start", "2026-02-01", "--where", "tenant_id = 2", "--json")

    assert [metric["name"] for metric in cli("metrics", "--json").json["metrics"]] == ["placed", "takings", "yield"]
    assert "customer__full_name" in cli("metrics", "yield", "--describe").out
    assert cli("metrics", "takings,placed", *options).json["rows"] == [["delivered", 17.25, 1], ["shipped", 7.25, 1]]
    assert "Did you mean takings?" in cli("metrics", "takins").err


def test_a_strict_check_fails_in_a_fresh_clone_and_after_a_confirmation(cli):
    assert cli("check", "--strict").status == 0

    cli("load", write_knowledge(DELIVERED, QUERIES), "--home", "clone")

    assert [cli("check", *flags, "--home", "clone").status for flags in ((), ("--strict",))] == [0, 1]
    cli("memory", "confirm", *QUERIES, "--home", "clone")
    strict = cli("check", "--strict", "--home", "clone")
    assert (strict.status, 'disagrees with "takings"' in strict.out) == (1, True)


def test_a_dry_run_is_printed_as_markdown_in_which_text_stays_text(cli):
    lines = cli("load", write_knowledge(DELIVERED, QUERIES), "--dry-run", "--markdown").out.splitlines()

    assert any(line.startswith("| yield | metric | 16.5 | 15.05 | Restated") for line in lines)
    assert any(line.startswith(r"| What came in \| \<b\>net\</b\>? | query | 82.5 | 75.25 |") for line in lines)
    assert cli("check", "--strict").status == 0


def test_a_correction_and_the_check_report_drift_from_the_file(cli):
    corrected = cli("memory", "correct", "takings", ONLY_DELIVERED).out
    cli("memory", "confirm", *QUERIES, "--rewritten")

    (drift,) = cli("check", "--json").json["drift"]
    assert "+  filters: [\"status = 'delivered'\"]" in corrected
    assert (drift["file"], drift["patch"] in corrected) == ("knowledge/business/metrics.yaml", True)
