import difflib
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.repo.code.diffs import read_diff
from recall.repo.code.imports import find_imports, is_within
from recall.repo.code.languages import LANGUAGES, language_of
from recall.repo.code.outline import outline
from recall.repo.code.scopes import covers, narrowness
from recall.repo.code.shell import simple_commands, starts_with
from tests.support.errors import fails_with


@pytest.mark.parametrize(
    ("path", "text", "forbidden", "line"),
    [
        ("a.py", "import requests", "requests", 1),
        ("a.py", "import os, requests as r", "requests", 1),
        ("a.py", "def f():\n\timport requests.adapters\r\n", "requests", 2),
        ("a.py", "from requests.auth import X", "requests", 1),
        ("a.py", "try: import requests\nexcept: pass", "requests", 1),
        ("a.py", "import os; import requests", "requests", 1),
        ("a.py", "import os, \\\n  requests", "requests", 2),
        ("a.py", "from urllib import (\n parse,\n request as r,\n)", "urllib.request", 3),
        ("a.py", "r = importlib.import_module('requests')", "requests", 1),
        ("a.py", "import my_lib", "my-lib", 1),
        ("a.py", "import requests_cache, grequests", "requests", None),
        ("a.py", "from . import requests\nfrom .requests import x\nfrom app import requests", "requests", None),
        ("a.py", "# import requests\nx = 'hint: import requests'", "requests", None),
        ("a.py", '"""Not this:\nimport requests\n"""', "requests", None),
        ("a.md", "import requests", "requests", None),
        ("a.ts", "import {\n get } from 'lodash/fp'", "lodash", 2),
        ("a.js", 'const url = "http://x"; const _ = require("lodash")', "lodash", 1),
        ("a.mjs", "await import(`node:fs`)", "fs", 1),
        ("a.js", "import 'lodash-es' // import 'lodash'\nlog(\"from 'lodash'\")", "lodash", None),
        ("a.go", 'import (\n\t"fmt"\n\te "github.com/pkg/errors"\n)', "github.com/pkg/errors", 3),
        ("a.rs", "pub use reqwest::Client;", "reqwest", 1),
        ("A.java", "import static org.junit.Assert.*;", "org.junit", 1),
        ("a.rb", "require 'net/http'", "net/http", 1),
        ("a.cpp", "#include <boost/any.hpp>", "boost", 1),
    ],
)
def test_imports(path, text, forbidden, line):
    lines = [found.line for found in find_imports(text, language_of(path)) if is_within(found.module, forbidden)]
    assert lines[:1] == ([line] if line else [])


@pytest.mark.parametrize(
    ("script", "prefix", "is_run"),
    [
        ("pip  install x", "pip install", True),
        ("cd api && sudo -H -u me /usr/bin/pip3 --quiet install x", "pip install", True),
        ("X=1 .venv/bin/python3 -m pip install x 2>&1 | tail", "pip install", True),
        ("bash -lc 'true; pip install x'", "pip install", True),
        ('echo "$(pip install x)"', "pip install", True),
        ("if true; then\n timeout 5 pip \\\n install x; fi", "pip install", True),
        ("uv run pip install x", "pip install", True),
        ("uv pip install x", "pip install", False),
        ("pip list | grep install", "pip install", False),
        ("pipx install x; pip uninstall install", "pip install", False),
        ("git commit -m 'never; pip install x'  # pip install", "pip install", False),
        ("cat > notes.md <<'EOF'\npip install x\nEOF", "pip install", False),
        ("git -C api push origin main --force", "git push --force", True),
        ("git push --force-with-lease", "git push --force", False),
        ("rm -f -r build", "rm -rf", True),
        ("git push -f", "git push --force", True),
        ("RUN --mount=type=cache,target=/c pip install x", "pip install", True),
        ("python3 -I -m pip install x", "pip install", True),
        ("bash -e -c 'pip install x'", "pip install", True),
        ("rm -r build", "rm -rf", False),
        ("pnpm add x", "npm", False),
    ],
)
def test_commands(script, prefix, is_run):
    assert any(starts_with(words, prefix.split()) for words in simple_commands(script)) is is_run


@pytest.mark.parametrize(
    ("scope", "inside", "outside"),
    [
        ("tests/**", "tests/unit/a.py", "src/tests/a.py"),
        ("./src/api/", "src/api/v1/a.py", "src/api2/a.py"),
        ("src\\api", "src/api/a.py", "src/a.py"),
        ("*.py", "src/a.py", "src/a.pyi"),
        ("src/*.py", "src/a.py", "src/api/a.py"),
        ("**/*.{ts,tsx}", "a.tsx", "a.js"),
        ("docs/**, *.md", "README.md", "a.py"),
        ("legacy", "src/legacy/a.py", "src/legacy_a.py"),
        ("*.py, !tests/**", "src/a.py", "tests/a.py"),
        ("Python", "a.py", "a.js"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
    ],
)
def test_scopes(scope, inside, outside):
    assert (covers(scope, inside), covers(scope, outside)) == (True, False)


def test_narrower_scopes_rank_higher():
    scopes = [None, "*.py", "src/**", "src/api/**", "src/api/client.py"]
    assert all(narrowness(wider) < narrowness(narrower) for wider, narrower in pairwise(scopes))


def test_outlines():
    python = (
        '"""Prices.\n\nMore."""\nKEY = "hidden"\nclass Cart:\n def __init__(self): ...\n async def total(self): ...'
    )
    assert outline(python, "python") == ("Prices.", ["Cart", "Cart.total"])
    assert outline("def half(:\nclass Written", "python") == ("", ["half", "Written"])
    assert outline("export async function load() {}\nexport const LIMIT = 1", "typescript")[1] == ["load", "LIMIT"]
    assert outline("func (s *Server) Start() {}\ntype Server struct {}", "go")[1] == ["Start", "Server"]


LINES = st.lists(st.sampled_from(["import a", "++ b", "+x", "-y", "@@ z", "diff q", "", "  indented"]), max_size=25)


@given(before=LINES, after=LINES)
def test_a_diffs_added_lines_are_where_it_says(before, after):
    diff = list(difflib.unified_diff(before, after, "a/f.py", "b/f.py", lineterm=""))
    edits = read_diff("\r\n".join(diff))
    added = [
        (edit.path, number, edit.text.split("\n")[number - edit.first_line])
        for edit in edits
        for number in sorted(edit.added)
    ]
    assert [text for _, _, text in added] == [line[1:] for line in diff[2:] if line.startswith("+")]
    assert all((path, after[number - 1]) == ("f.py", text) for path, number, text in added)


def test_text_that_is_no_diff_does_not_pass_for_a_clean_one():
    with fails_with("bad_change"):
        read_diff("import requests")


@given(st.text(alphabet="import from'\"`\\\n #/*;()<>$|&-E=.", max_size=80), st.sampled_from(sorted(LANGUAGES)))
def test_any_text_is_read_within_its_own_lines(text, language):
    assert all(1 <= found.line <= text.count("\n") + 1 for found in find_imports(text, language))
    assert all(words for words in simple_commands(text))
