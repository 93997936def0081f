import { Plus } from "lucide-react";
import { useState } from "react";
import { poll } from "../api/changes";
import { api } from "../api/client";
import { withQuery } from "../api/database";
import { useResource } from "../api/hooks";
import { keepKey } from "../api/key";
import type { Schemas, Setup } from "../api/types";
import { Badge, Button, Failure, Labelled } from "../ui/controls";
import { CopyButton } from "../ui/CopyButton";
import { inTime } from "../ui/formats";
import { ConfirmDialog, FormDialog } from "../ui/prompts";
import { Nothing } from "../ui/Screen";

type Key = Schemas["Key"];

export function Keys({ caller }: { caller: Setup["caller"] }) {
  const { data, problem, reload } = useResource<Schemas["Keys"]>("/keys");
  const [isCreating, setCreating] = useState(false);
  const [secret, setSecret] = useState<string>();
  const [ending, setEnding] = useState<Key>();
  const isFirst = !caller.person;
  async function create(fields: FormData) {
    const { key } = await api.post<Schemas["CreatedKey"]>("/keys", Object.fromEntries(fields));
    if (isFirst) keepKey(key);
    setSecret(key);
    reload();
    poll();
  }
  const end = ({ name, tenant }: Key, fields: FormData) =>
    api
      .delete(withQuery(`/keys/${encodeURIComponent(name)}`, { tenant, erase: String(fields.has("erase")) }))
      .then(reload);
  const isInUse = (key: Key) =>
    data?.keys.some((each) => each.name === key.name && each.tenant === key.tenant && !each.revoked_at);
  return (
    <>
      <Button look="primary" icon={Plus} className="self-start" onClick={() => setCreating(true)}>
        New key
      </Button>
      {secret && (
        <div role="status" className="card flex flex-col gap-2 border-accent p-4 text-sm">
          <p className="font-medium">Keep this key now. It is not stored, and will not be shown again.</p>
          <div className="flex items-center gap-1">
            <input
              readOnly
              aria-label="The new key"
              value={secret}
              onFocus={({ target }) => target.select()}
              className="field font-mono"
            />
            <CopyButton label="Copy the key" text={secret} />
          </div>
        </div>
      )}
      <Failure problem={problem} onRetry={reload} />
      {data?.keys.length === 0 && (
        <Nothing>There are no keys. Make one for yourself, and then one for each person.</Nothing>
      )}
      <ul aria-label="Keys" className="card divide-y text-sm empty:hidden">
        {data?.keys.map((key) => (
          <li
            key={key.created_at + key.name}
            aria-label={key.name}
            className="flex min-h-12 flex-wrap items-center gap-2 px-4 py-2"
          >
            <span className="font-medium wrap-anywhere">{key.name}</span>
            <Badge>{key.role}</Badge>
            {key.tenant && <Badge>{key.tenant}</Badge>}
            <span className="grow text-quiet">
              {key.revoked_at ? `Revoked ${inTime(key.revoked_at)}` : `Made ${inTime(key.created_at)}`}
            </span>
            {(key.name !== caller.person || key.tenant !== caller.tenant) && !(key.revoked_at && isInUse(key)) && (
              <Button look="danger" onClick={() => setEnding(key)}>
                {key.revoked_at ? "Erase" : "Revoke"}
              </Button>
            )}
          </li>
        ))}
      </ul>
      {isCreating && (
        <FormDialog title="New key" verb="Create" onSubmit={create} onClose={() => setCreating(false)}>
          {isFirst && (
            <p className="text-sm">The first key is your own. From then on, the server asks everyone for one.</p>
          )}
          <Labelled label="Whose is it?">
            <input name="name" data-autofocus required maxLength={64} className="field" />
          </Labelled>
          <Labelled label="Role">
            <select name="role" className="field">
              {(isFirst ? ["admin"] : ["reader", "editor", "admin"]).map((role) => (
                <option key={role}>{role}</option>
              ))}
            </select>
          </Labelled>
          {!isFirst && !caller.tenant && (
            <Labelled label="Tenant (optional)">
              <input name="tenant" maxLength={64} className="field" />
            </Labelled>
          )}
        </FormDialog>
      )}
      {ending && (
        <ConfirmDialog
          title={`${ending.revoked_at ? "Erase" : "Revoke"} ${ending.name}?`}
          verb={ending.revoked_at ? "Erase" : "Revoke"}
          onConfirm={(fields) => end(ending, fields)}
          onClose={() => setEnding(undefined)}
        >
          {!ending.revoked_at && <p>The key stops working at once.</p>}
          <label className="flex items-center gap-2">
            <input type="checkbox" name="erase" required={Boolean(ending.revoked_at)} />
            Erase this person’s chats and preferences for good
          </label>
        </ConfirmDialog>
      )}
    </>
  );
}
