"""A small repository that still uses requests, for `recall demo memory`."""

from pathlib import Path

OLD_RULE = "Use requests for all HTTP calls."
_FILES = {
    "recall.toml": "",
    "AGENTS.md": f"# Working here\n\n- {OLD_RULE}\n- Give every HTTP call a timeout.\n- Run the tests with pytest.\n",
    "pyproject.toml": '[project]\nname = "weather"\ndependencies = ["requests"]\n',
    "weather/forecast.py": (
        '"""Fetches the forecast over HTTP."""\n\nimport requests\n\n\n'
        "def fetch_forecast(url):\n    return requests.get(url, timeout=5).json()\n"
    ),
}


def write_repository(root: Path) -> None:
    for name, text in _FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
