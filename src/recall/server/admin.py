"""What admins do: connect databases, and manage keys. Editors may see the usage too."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request
from starlette.requests import ClientDisconnect

from recall.app.connections import Candidate, Reading
from recall.app.uploads import MOST_FILE_BYTES, MOST_FILES, too_large
from recall.app.usage import UsageReport, usage_report
from recall.app.workspace import Workspace
from recall.core.access import NAME_RULE, is_name
from recall.core.errors import RecallError
from recall.core.jsonable import jsonable
from recall.server import bodies
from recall.server.context import Current
from recall.server.paging import Page
from recall.server.replies import Connections, CreatedKey, Keys, Uploaded, reply

router = APIRouter(tags=["Admin"])
Name = Annotated[str, Path(max_length=300, pattern=bodies.NO_CONTROLS)]


def _operator(workspace: Current) -> Workspace:
    workspace.wiring.caller.require_operator("connect databases")
    return workspace


def _admin(workspace: Current) -> Workspace:
    workspace.wiring.caller.require("admin", "manage keys")
    return workspace


Operator = Annotated[Workspace, Depends(_operator)]
Admin = Annotated[Workspace, Depends(_admin)]


@router.get("/usage", response_model=reply(UsageReport))
def usage(workspace: Current, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Any:
    """Questions, origins, tokens and feedback, by day and by person, and the questions that are worth teaching."""
    return jsonable(usage_report(workspace.wiring, days))


@router.get("/connections", response_model=reply(Connections))
def list_connections(workspace: Operator, page: Page) -> Any:
    return jsonable(Connections(page.of(workspace.connections.all()), MOST_FILE_BYTES, MOST_FILES))


@router.put("/uploads/{batch}/{name}", response_model=reply(Uploaded))
async def upload(
    batch: Annotated[str, Path(pattern=bodies.BATCH)], name: Name, workspace: Operator, request: Request
) -> Any:
    """The body is the file. Files with the same `batch`, a random id of the caller's, become one database."""
    if int(request.headers.get("content-length", 0)) > MOST_FILE_BYTES:
        raise too_large(name)
    try:
        return {"bytes": await workspace.connections.uploads.add(batch, name, request.stream())}
    except ClientDisconnect:
        raise RecallError("cancelled", "The client left.", "Upload it again.") from None


@router.post("/connections/test", response_model=reply(Reading))
def try_connection(body: bodies.Candidate, workspace: Operator) -> Any:
    """What would be read and masked. Nothing is kept."""
    return jsonable(workspace.connections.test(Candidate(**body.model_dump()), workspace.wiring.caller))


@router.post("/connections", response_model=reply(Connections))
def connect(body: bodies.NewConnection, workspace: Operator) -> Any:
    candidate, name = Candidate(**body.model_dump(exclude={"name"})), body.name.strip()
    workspace.connections.connect(name, candidate, workspace.wiring.caller)
    return jsonable(Connections(workspace.connections.all(), MOST_FILE_BYTES, MOST_FILES))


@router.delete("/connections/{name}", status_code=204)
def disconnect(name: Name, workspace: Operator) -> None:
    workspace.connections.remove(name, workspace.wiring.caller)


@router.get("/keys", response_model=reply(Keys))
def list_keys(workspace: Admin, page: Page) -> Any:
    own = workspace.wiring.caller.tenant
    return jsonable(Keys(page.of([key for key in workspace.wiring.store.all_keys() if own in ("", key.tenant)])))


@router.post("/keys", response_model=reply(CreatedKey))
def create_key(body: bodies.NewKey, workspace: Admin) -> Any:
    """The key is in this reply, and nowhere else."""
    caller, tenant = workspace.wiring.caller, _tenant(body.tenant, workspace)
    if not caller.person and (body.role, tenant) != ("admin", caller.tenant):
        hint = "Make yourself an admin's key first."
        raise RecallError("bad_key", "From the first key on the server asks for one, which would shut you out.", hint)
    return {"key": workspace.keys.create(body.name.strip(), body.role, tenant)[0]}


@router.delete("/keys/{name}", status_code=204)
def revoke_key(
    name: Name, workspace: Admin, tenant: Annotated[str, Query(max_length=200)] = "", erase: bool = False
) -> None:
    """`erase` also erases that person's conversations and preferences."""
    caller, tenant = workspace.wiring.caller, _tenant(tenant, workspace)
    if (name, tenant) == (caller.person, caller.tenant):
        raise RecallError("bad_key", "That is your own key.", "Have another admin revoke it, or use `recall keys`.")
    workspace.keys.revoke(name, tenant, erase=erase)


def _tenant(given: str, workspace: Workspace) -> str:
    caller, given = workspace.wiring.caller, given.strip()
    if given not in ("", caller.tenant):
        caller.require_no_tenant("manage another tenant's keys")
        if not is_name(given):
            raise RecallError("bad_key", f"{given[:80]!r} cannot be a tenant's name.", f"Use {NAME_RULE}")
    return given or caller.tenant
