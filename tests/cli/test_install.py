import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.importers import jsonc
from tests.support.projects import write_files

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
THEIRS = {
    "claude": {
        ".mcp.json": json.dumps({"mcpServers": {"other": {"command": "x", "env": {"NAME": "é"}}}}, indent=4),
        ".claude/settings.json": json.dumps(
            {"permissions": {"allow": []}, "hooks": {"PreToolUse": [THEIR_HOOK]}}, indent=2
        ),
    },
    "cursor": {".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "stop": []\n  }\n}\n'},
    "codex": {".codex/config.toml": '# Mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "x"  # Keep\n'},
    "vscode": {
        ".vscode/mcp.json": '{\r\n\t// Mine\r\n\t"servers": {\r\n\t\t"other": {"url": "a//b"}, // Keep\r\n\t},\r\n}\r\n'
    },
}


def files():
    return {str(path): path.read_bytes().decode() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("agent", THEIRS)
@pytest.mark.parametrize("has_settings", [True, False])
def test_install_twice_then_remove_leaves_what_was_there(agent, has_settings, cli):
    write_files(before := THEIRS[agent] if has_settings else {})
    assert ("recall" in cli("install", agent, "--dry-run").out, files()) == (True, before)
    assert cli("install", agent, "--json").json["changed"]
    installed = files()
    assert (cli("install", agent, "--json").json["changed"], files()) == ([], installed)
    assert all("recall" in text for text in installed.values())
    cli("install", agent, "--remove")
    assert files() == before


def test_each_agent_gets_its_own_format(cli):
    for agent, theirs in THEIRS.items():
        write_files(theirs)
        cli("install", agent, "--db", "demo")
    read = {name: tomllib.loads(text) if name.endswith("toml") else jsonc.read(text) for name, text in files().items()}
    sections = {
        ".mcp.json": "mcpServers",
        ".cursor/mcp.json": "mcpServers",
        ".codex/config.toml": "mcp_servers",
        ".vscode/mcp.json": "servers",
    }
    entries = {name: read[name][section]["recall"] for name, section in sections.items()}
    assert entries.pop(".cursor/mcp.json")["args"][-5:] == ["mcp", "--project", "${workspaceFolder}", "--db", "demo"]
    assert all(entry["args"][-3:] == ["mcp", "--db", "demo"] for entry in entries.values())
    assert {"DATABASE_URL", "RECALL_CACHE_DIR"} < set(entries[".codex/config.toml"]["env_vars"])
    hooks = read[".claude/settings.json"]["hooks"]
    assert (set(hooks), hooks["PreToolUse"][0]) == (
        {"SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"},
        THEIR_HOOK,
    )
    assert read[".cursor/hooks.json"]["hooks"]["sessionStart"][0]["command"].endswith("recall hook")


def test_an_earlier_install_is_brought_up_to_date(cli):
    entry = {"matcher": "Edit|MultiEdit|Write|NotebookEdit|Bash", "hooks": [{"command": "recall hook"}]}
    write_files({".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [entry]}})})
    cli("install", "claude")
    (entry,) = json.loads(files()[".claude/settings.json"])["hooks"]["PreToolUse"]
    assert "PowerShell" in entry["matcher"].split("|")
    assert "trusted" in cli("install", "codex").out


def test_own_additions_to_recalls_entry_stay(cli):
    entry = {"command": "/old/recall", "args": ["mcp", "--db", "demo"], "env": {"A": "1"}}
    write_files({".mcp.json": json.dumps({"mcpServers": {"recall": entry}})})
    cli("install", "claude")
    kept = json.loads(Path(".mcp.json").read_text())["mcpServers"]["recall"]
    assert (kept["args"][-3:], kept["env"], kept["command"] != "/old/recall") == (entry["args"], entry["env"], True)


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": []}', "[1]", '{"hooks": {"PreToolUse": "x"}}'])
def test_file_that_cannot_be_merged_changes_nothing(text, cli):
    write_files(before := {".claude/settings.json": text})
    done = cli("install", "claude")
    assert (done.status, "settings.json" in done.err, files()) == (1, True, before)


def test_password_is_not_written(cli):
    done = cli("install", "claude", "--db", "postgresql://me:hunter2@localhost/shop")
    assert (done.status, "hunter2" in done.err, files()) == (1, False, {})


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=3), max_leaves=5
)


@given(
    st.dictionaries(st.text(max_size=3), VALUES, max_size=4),
    st.text(max_size=3),
    VALUES,
    st.sampled_from([None, 2]),
    st.booleans(),
)
def test_editing_json_changes_one_value_and_keeps_every_comment(document, key, value, indent, has_comments):
    text = json.dumps(document, indent=indent)
    text = text.replace("\n", " // note\n") if has_comments else text
    added = jsonc.put(text, [key], value)
    assert jsonc.read(added) == document | {key: value}
    assert key in document or added.count("// note") == text.count("// note")
    assert jsonc.read(jsonc.remove(added, [key])) == {name: item for name, item in document.items() if name != key}


def test_what_only_looks_like_recalls_is_left_alone(cli):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./audit.sh && recall hook"}]}
    write_files({".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [theirs]}})})
    cli("install", "claude")
    assert json.loads(Path(".claude/settings.json").read_text())["hooks"]["PreToolUse"][0] == theirs
    write_files(
        {".mcp.json": (text := '{"mcpServers": {"recall": {"command": "npx", "args": ["@other/recall", "mcp"]}}}')}
    )
    assert cli("install", "claude").status == 1
    cli("install", "claude", "--remove")
    assert Path(".mcp.json").read_text() == text


def test_later_flags_join_the_earlier_ones(cli):
    for flags in (["--db", "demo", "--max-rows", "9"], ["--max-rows", "5"]):
        cli("install", "vscode", *flags)
    assert json.loads(files()[".vscode/mcp.json"])["servers"]["recall"]["args"][-4:] == [
        "--max-rows",
        "5",
        "--db",
        "demo",
    ]
