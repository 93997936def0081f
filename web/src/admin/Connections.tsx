import { Database } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import { Button, Failure } from "../ui/controls";
import { ConfirmDialog } from "../ui/prompts";

export function Connections() {
  const { data, problem, reload } = useResource<Schemas["Connections"]>("/connections", "changes");
  const [removed, setRemoved] = useState<string>();
  return (
    <>
      <Failure problem={problem} onRetry={reload} />
      <ul aria-label="Databases" className="card divide-y text-sm empty:hidden">
        {data?.connections.map(({ name, address, can_remove }) => (
          <li key={name} className="flex min-h-12 items-center gap-2 px-4 py-2">
            <Database size={16} aria-hidden className="shrink-0 text-quiet" />
            <p className="flex-1 wrap-anywhere">
              <span className="font-medium">{name}</span> <span className="text-quiet">{address}</span>
            </p>
            {can_remove ? (
              <Button look="danger" onClick={() => setRemoved(name)}>
                Remove
              </Button>
            ) : (
              <span className="text-quiet">From the settings</span>
            )}
          </li>
        ))}
      </ul>
      {removed && (
        <ConfirmDialog
          title={`Remove ${removed}?`}
          verb="Remove"
          onConfirm={() => api.delete(`/connections/${encodeURIComponent(removed)}`)}
          onClose={() => setRemoved(undefined)}
        >
          Any files that were uploaded for it are deleted. Its notes, chats and masks come back if you connect it again
          under this name.
        </ConfirmDialog>
      )}
    </>
  );
}
