"""The tool that reads a repository."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlparse
from urllib.request import url2pathname

from mcp.server.mcpserver import Context, ListRoots, Resolve
from mcp.types import ListRootsResult

from recall.app.project import Project
from recall.app.workspace import Workspace
from recall.mcp.tools import Reply, some, tool

_CONFIRM = (
    "No offered check is enforced yet. For each that says just what its rule says, call correct_convention with the "
    "topic, the same rule and the check."
)
_APPLY = "The instruction files still have rules that were corrected. Offer the user the patch."


def _client_roots(context: Context) -> ListRoots | ListRootsResult:
    offers_roots = context.client_capabilities and context.client_capabilities.roots is not None
    return ListRoots() if offers_roots else ListRootsResult(roots=[])


class RepositoryTool:
    def __init__(self, workspace: Workspace) -> None:
        self._project = workspace.project

    @tool("adds")
    def remember_repo(self, roots: Annotated[ListRootsResult, Resolve(_client_roots)], path: str = ".") -> Reply:
        """Call once for a project, and after large changes. Makes a convention of each rule in AGENTS.md and its
        kin, indexes the docs, code outline and fix commits, and reports what is at odds with the conventions."""
        folders = [Path(url2pathname(urlparse(str(root.uri)).path)).resolve() for root in roots.roots]
        return _read(self._project, path, folders)


class RemoteRepositoryTool:
    """A client on another machine has no say in which of this one's folders may be read."""

    def __init__(self, workspace: Workspace) -> None:
        self._project = workspace.project

    @tool("adds")
    def remember_repo(self, path: str = ".") -> Reply:
        """Call after large changes. Indexes the repository that the server runs in."""
        return _read(self._project, path, [])


def _read(project: Project, path: str, roots: Sequence[Path]) -> Reply:
    read = project.read_repository(path, roots)
    rules = read.conventions
    offers = [{"topic": offer.topic, "rule": offer.rule, "check": offer.check} for offer in read.offers]
    steps = [_CONFIRM * bool(offers), _APPLY * bool(rules.patch)]
    return asdict(read.files) | {
        "skipped": some([*read.files.skipped, *rules.warnings]),
        "conventions": rules.counts or None,
        "offered_checks": some(offers),
        "patch": rules.patch or None,
        "needs_review": some([f"{note.topic}: {note.status_reason}" for note in read.in_review]),
        **mismatches_in(project),
        "next": " ".join(filter(None, steps)),
    }


def mismatches_in(project: Project) -> Reply:
    mismatches = project.mismatches()
    violations = [f'{v.path}:{v.line} {v.problem}, against "{v.topic}"' for v in mismatches.violations]
    outdated = [f'{o.path}:{o.line} repeats a retired rule on "{o.topic}"' for o in mismatches.out_of_date]
    return {"violations": some(violations), "out_of_date": some(outdated), "problems": some(mismatches.problems)}
