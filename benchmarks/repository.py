"""How long a repository takes to read, and how long a hook keeps an agent waiting."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from recall import Recall

FILES = 2000
# An installed package has its bytecode compiled.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def seconds(root, *arguments, stdin=""):
    start = time.perf_counter()
    command = [sys.executable, "-P", *arguments]
    done = subprocess.run(command, cwd=root, env=ENVIRONMENT, input=stdin, text=True, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def copy_real_code(root):
    packages = Path(sysconfig.get_path("purelib"))
    sources = sorted(packages.rglob("*.py"))
    for source in sources[:: len(sources) // FILES][:FILES]:
        (root / source.relative_to(packages)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, root / source.relative_to(packages))
    (root / "recall.toml").write_text("")
    return sum(file.stat().st_size for file in root.rglob("*.py"))


def time_hooks(root):
    (root / "recall.toml").write_text('team_folder = "team"')
    with chdir(root), Recall(model="none") as recall:
        for number in range(100):
            name = ("forbid_import", "forbid_command", "forbid_pattern")[number % 3]
            rule = f"Do not call the old{number} client."
            recall.memory.remember(f"client {number}", rule, kind="convention", check={name: f"old{number}"})
        for number in range(90, 100):
            recall.memory.correct(f"client {number}", f"Call the new{number} client.")
    edit = {"file_path": str(root / "new.py"), "content": "import old0\n" + "x = 1\n" * 300}
    events = {
        "SessionStart": {},
        "UserPromptSubmit": {"prompt": "Why old7?"},
        "UserPromptSubmit, with the search model": {"prompt": "Make a request through the older client library"},
        "PreToolUse": {"tool_name": "Write", "tool_input": edit},
    }
    bare = statistics.median(seconds(root, "-c", "pass")[0] for _ in range(21))
    print(f"Python alone: {bare * 1000:.0f} ms")
    for event, fields in events.items():
        payload = json.dumps({"hook_event_name": event.partition(",")[0], **fields})
        runs = [seconds(root, "-m", "recall", "hook", stdin=payload) for _ in range(21)]
        assert all(output for _, output in runs)
        taken = statistics.median(taken for taken, _ in runs)
        print(f"{event}: {taken * 1000:.0f} ms, {taken / bare:.1f} times Python alone")


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        print(f"{FILES} Python files, {copy_real_code(root) / 1e6:.0f} MB")
        for label in ("First read", "Unchanged"):
            taken, output = seconds(root, "-m", "recall", "load", "--repo")
            print(f"{label}: {taken:.1f} s. {output.strip()}")
        time_hooks(root)


if __name__ == "__main__":
    main()
