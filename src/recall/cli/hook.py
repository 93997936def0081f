"""`recall hook`. Whatever goes wrong, it exits 0: to a coding agent, status 2 means "block"."""

import json
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

# Agents are told to wait five seconds. A locked store or an input that never ends must not use them up.
_GIVE_UP_SECONDS = 3
_MOST_BYTES = 20_000_000


def hook(flags: Sequence[str]) -> int:
    """It reads its own flags, since argparse exits 2 on a wrong one. Only --home matters to it."""
    watchdog = threading.Timer(_GIVE_UP_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    try:
        from recall.app.configuration import configure
        from recall.app.hooks import answer_hook
        from recall.app.roots import find_root

        payload = json.loads(sys.stdin.buffer.read(_MOST_BYTES))
        words = [word for flag in flags for word in flag.split("=", 1)]
        home = words[words.index("--home") + 1] if "--home" in words else None
        here = Path(payload.get("cwd") or next(iter(payload.get("workspace_roots", ())), ""))
        # An edit is judged by the project that its file is in, which may be another worktree.
        edited = (payload.get("tool_input") or {}).get("file_path", "")
        here = find_root(Path(edited).parent) or here if Path(edited).is_absolute() else here
        if answer := answer_hook(payload, configure({"home": home}, here.absolute() if here.is_dir() else None)):
            print(json.dumps(answer), flush=True)
    except Exception as error:
        print(f"recall hook did nothing: {type(error).__name__}: {error}", file=sys.stderr)
    finally:
        watchdog.cancel()
    return 0
