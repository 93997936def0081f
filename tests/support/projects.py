import subprocess
from pathlib import Path


def write_files(files, root="."):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def git(*arguments):
    settings = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false")
    subprocess.run(["git", *settings, *arguments], check=True, capture_output=True)


def commit(message, files):
    write_files(files)
    git("init", "-q")
    git("add", "-A")
    git("commit", "-m", message)
