"""Opens Recall as the command line asks."""

from argparse import Namespace
from pathlib import Path

from recall.app.configuration import configure
from recall.app.workspace import Workspace
from recall.cli.parser import settings_from


def open_recall(arguments: Namespace, here: Path | None = None) -> Workspace:
    return Workspace(configure(settings_from(arguments), here))
