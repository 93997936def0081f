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


def _client_roots(context: Context) -> ListRoots | ListRootsResult:
    offers_roots = context.client_capabilities and context.client_capabilities.roots is not None
    return ListRoots() if offers_roots else ListRootsResult(roots=[])


class RepositoryTool:
    def __init__(self, workspace: Workspace) -> None:
        self._project = workspace.project

    @tool("adds")
    def remember_repo(self, roots: Annotated[ListRootsResult, Resolve(_client_roots)], path: str = ".") -> Reply:
        """Call once for a project, and after large changes. Indexes its agent instructions, docs, manifests, code
        outline and fix commits, and reports what is at odds with the conventions."""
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
    ingested, in_review = project.read_repository(path, roots)
    held = [f"{note.topic}: {note.status_reason}" for note in in_review]
    return asdict(ingested) | {"skipped": some(ingested.skipped), "needs_review": some(held)} | mismatches_in(project)


def mismatches_in(project: Project) -> Reply:
    mismatches = project.mismatches()
    violations = [f'{v.path}:{v.line} {v.problem}, against "{v.topic}"' for v in mismatches.violations]
    outdated = [f'{o.path}:{o.line} repeats a retired rule on "{o.topic}"' for o in mismatches.out_of_date]
    return {"violations": some(violations), "out_of_date": some(outdated)}
