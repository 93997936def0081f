from pathlib import Path

import pytest

from recall.app.configuration import configure
from tests.support.errors import fails_with


def test_argument_beats_variable_beats_dotenv_beats_file(monkeypatch):
    seen = [configure({}).settings.max_rows]
    Path("recall.toml").write_text("max_rows = 1")
    seen.append(configure({}).settings.max_rows)
    Path(".env").write_text("RECALL_MAX_ROWS=2")
    seen.append(configure({}).settings.max_rows)
    monkeypatch.setenv("RECALL_MAX_ROWS", "3")
    seen += [configure({}).settings.max_rows, configure({"max_rows": 4}).settings.max_rows]
    assert seen == [1000, 1, 2, 3, 4]


def test_project_settings_hold_from_a_subfolder(tmp_path, monkeypatch):
    Path("recall.toml").write_bytes('db = "data/shop.db"\r\nsend-rows = false\r\n'.encode("utf-16"))
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    found = configure({})
    assert (found.settings.db, found.settings.send_rows) == (str(tmp_path / "data/shop.db"), False)
    assert found.home == tmp_path / ".recall"


def test_home_outside_a_project_is_the_users_data_folder(tmp_path, monkeypatch):
    Path(".git").rmdir()
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)
    assert configure({}).home == tmp_path / "data/recall"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('db = "postgresql://me:hunter2@host\n', "recall.toml is not valid TOML.*line 1"),
        ("max_row = 5", "Did you mean max_rows"),
        ("max_rows = -5", "max_rows, in .*recall.toml, must be a whole number above 0"),
        ("max_rows = true", "whole number"),
        ("timeout = nan", "number above 0"),
        ('mask = "maybe"', "true or false"),
        ("allow_tables = [1]", "list of names"),
        ('db = {url = "postgresql://me:hunter2@host"}', "must be text"),
    ],
)
def test_broken_file_is_named_with_the_cause(text, complaint):
    Path("recall.toml").write_text(text)
    with fails_with("bad_settings", complaint) as caught:
        configure({})
    assert "hunter2" not in str(caught.value)


def test_unknown_provider_lists_the_known_ones(open_recall):
    with fails_with("bad_settings", "ollama:NAME"):
        open_recall(model="gpt-4")
