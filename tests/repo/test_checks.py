import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.core.notes import Note
from recall.memory.checks import valid_check
from recall.memory.rewording import kept_checks
from recall.repo.code.diffs import edit_between, read_diff
from recall.repo.code.shell import from_powershell
from recall.repo.enforcement import Proposed, check_change
from tests.support.cases import read_cases
from tests.support.errors import fails_with

CASES = read_cases("edits.jsonl")
NO_MOMENT, GENERATED = {"forbid_import": "moment"}, {"forbid_edit": "gen/**"}


def rule(check, scope=None, text="A rule."):
    return Note(kind="convention", topic="t", text=text, scope=scope, check=valid_check(check))


def verdict(check, scope=None, path="", content="", command=""):
    edits = [edit_between(path, "", content)] if path else []
    return check_change([rule(check, scope)], Proposed(edits, command), "/repo")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("command") or case["content"])
def test_edit_cases(case):
    given = {name: case[name] for name in ("path", "content", "command") if name in case}
    assert verdict(case["check"], case["scope"], **given).ok is not case["breaks"]


@pytest.mark.parametrize(
    ("check", "command", "breaks"),
    [
        (NO_MOMENT, "npm install --save-dev moment@2.30 zod", True),
        (NO_MOMENT, "cd web && pnpm --filter app add moment", True),
        (NO_MOMENT, "npm uninstall moment; npm install moment-timezone; npm view moment", False),
        ({"forbid_import": "@emotion/react"}, "yarn add @emotion/react@11", True),
        ({"forbid_import": "requests"}, "python -m pip install -U 'requests[socks]>=2'", True),
        ({"forbid_import": "requests"}, "pip install -r requirements.txt requests-cache types-requests", False),
        ({"forbid_import": "github.com/pkg/errors"}, "go get github.com/pkg/errors@none", False),
        (GENERATED, "echo x >> gen/a.go", True),
        (GENERATED, "cd gen && perl -pi -e 's/a/b/' a.go", True),
        (GENERATED, "cp /tmp/a.go /repo/gen/a.go", True),
        (GENERATED, "git rm gen/a.go", True),
        (GENERATED, "find gen -name '*.go' -delete", True),
        (GENERATED, "(cd gen && ls); pushd gen; popd; echo x > a.txt", False),
        ({"forbid_command": "pip install"}, "pip install --help", False),
        (GENERATED, 'printf x | tee -a "gen/a b.go"', True),
        (GENERATED, "sed -n 1,5p gen/a.go > /tmp/head; cp gen/a.go /tmp; grep -i x gen/a.go 2>&1", False),
        (GENERATED, "sed -i 's/gen/new/' src/a.go; cd /tmp && rm gen/a.go", False),
        ({"forbid_pattern": "^WIP", "in": "commit"}, "git commit -am 'WIP: x'", True),
        ({"forbid_pattern": "^WIP", "in": "commit"}, "git commit -F - <<EOF\nWIP\nEOF", True),
        ({"forbid_pattern": "^WIP", "in": "commit"}, "echo WIP > a.txt && git commit -m 'No WIP'", False),
        ({"forbid_pattern": r"print\(", "in": "code"}, "python -c 'print(1)'", False),
    ],
)
def test_commands(check, command, breaks):
    assert verdict(check, command=command).ok is not breaks


@pytest.mark.parametrize(
    ("check", "command", "breaks"),
    [
        (NO_MOMENT, "Set-Location web; & NPM.cmd install `\n moment", True),
        ({"forbid_command": "pip install"}, r"if ($x) { $out = .\.venv\Scripts\pip.exe install rich }", True),
        ({"forbid_command": "pip install"}, "Select-String 'pip install' README.md", False),
        (GENERATED, r"(Get-Content gen\a.go) -replace 'a','b' | Set-Content -Encoding utf8 gen\a.go", True),
        (GENERATED, r"Get-Content gen\a.go | Out-File copy.txt", False),
        ({"forbid_import": "requests"}, "Set-Content -Path a.py -Value 'import requests'", True),
        ({"forbid_import": "requests"}, "@'\nimport requests\n'@ | Out-File a.py", True),
    ],
)
def test_powershell(check, command, breaks):
    assert verdict(check, command=from_powershell(command)).ok is not breaks


@pytest.mark.parametrize(
    ("check", "path", "content", "lines"),
    [
        (NO_MOMENT, "web/package.json", '{\n"name": "moment",\n"dependencies": {"moment": "^2"}}', [3]),
        ({"forbid_import": "requests"}, "pyproject.toml", 'keywords = ["requests"]\ndependencies = ["requests"]', [2]),
        ({"forbid_import": "requests"}, "requirements.txt", "# requests\nrequests-cache\nRequests==2", [3]),
        ({"forbid_command": "pip install"}, "a.sh", "cat <<EOF\npip install x\nEOF\npip install y", [4]),
        ({"forbid_command": "pip install"}, "a.ps1", r"& .\venv\pip.exe install x", [1]),
        ({"forbid_command": "pip install"}, "a.yml", "description: |\n  pip install x\nrun: |\n  pip install y", [4]),
        ({"forbid_command": "git push -f"}, "package.json", '{"scripts": {\n"ship": "tsc && git push -f"}}', [2]),
        ({"forbid_import": "chart"}, "a.ts", "import x from 'chart.js'", []),
        ({"forbid_pattern": r"\s+$"}, "a.py", "a\n\n\nb \n", [4]),
        ({"forbid_pattern": r"print\(", "in": "code"}, "a.py", "x = 'print('  # print(\nf'{print(1)}'", [2]),
        ({"forbid_pattern": "WIP", "in": "commit"}, "a.py", "WIP", []),
        ([NO_MOMENT, {"forbid_pattern": "var "}], "a.js", "import 'moment'\nvar x", [1, 2]),
    ],
)
def test_files(check, path, content, lines):
    assert [found.line for found in verdict(check, path=path, content=content).violations] == lines


def test_a_pattern_that_runs_on_from_a_new_line_does_not_blame_it_for_an_old_one():
    edit = edit_between("a.py", "print(1)", "x = 1\nprint(1)")
    assert check_change([rule({"forbid_pattern": r"^[^#]*print\("})], Proposed([edit])).ok


@pytest.mark.parametrize(
    "diff",
    [
        "--- a/gen/a.go\n+++ b/gen/a.go\n@@ -1 +0,0 @@\n-x\n",
        "--- a/gen/a.go\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
        "diff --git a/gen/a.go b/a.go\nrename from gen/a.go\nrename to a.go\n",
    ],
)
def test_removing_is_editing(diff):
    assert [each.path for each in check_change([rule(GENERATED)], Proposed(read_diff(diff))).violations] == ["gen/a.go"]


def test_a_check_that_only_warns_stops_nothing():
    found = verdict(NO_MOMENT | {"level": "warn"}, command="npm i moment")
    assert (found.ok, [each.problem for each in found.warnings]) == (True, ["adds moment"])


@pytest.mark.parametrize(
    "check", [[{}], [[NO_MOMENT]], NO_MOMENT | {"in": "code"}, NO_MOMENT | {"level": "loud"}, [NO_MOMENT] * 51]
)
def test_a_bad_check_is_refused(check):
    with fails_with("bad_note"):
        valid_check(check)


@pytest.mark.parametrize(
    ("old", "new", "check", "is_kept"),
    [
        ("Use date-fns, not moment.", "Dates go through date-fns; never add moment.", NO_MOMENT, True),
        ("Use date-fns, not moment.", "Use date-fns. Moment is banned.", NO_MOMENT, True),
        ("Use date-fns.", "Use date-fns for every date, including in tests.", NO_MOMENT, True),
        ("Do not call print.", "Never call print; log instead.", {"forbid_pattern": r"\bprint\("}, True),
        ("Use date-fns, not moment.", "Use moment, not date-fns.", NO_MOMENT, False),
        ("Use date-fns.", "Use moment.", NO_MOMENT, False),
        ("Use date-fns.", "Do not use date-fns.", NO_MOMENT, False),
        ("Never force push.", "Force push freely.", {"forbid_command": "git push --force"}, False),
        ("Only paid orders.", "Only paid orders count.", {"table": "orders", "require": "paid"}, False),
    ],
)
def test_a_reworded_rule_keeps_its_check_and_a_reversed_one_does_not(old, new, check, is_kept):
    assert kept_checks(rule(check, text=old), new) == (check if is_kept else None)


@given(
    st.lists(st.sampled_from([*" \n>|;'\"`$(){}@\\", "cd", "git commit", "-m", "sed -i", "npm i", "Out-File", "<<A"]))
)
def test_any_command_gets_a_verdict(parts):
    checks = [NO_MOMENT, GENERATED, {"forbid_pattern": "zebra", "in": "commit"}]
    assert all(verdict(checks, command=each).ok for each in (" ".join(parts), from_powershell("".join(parts))))
