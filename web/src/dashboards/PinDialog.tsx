import { useState } from "react";
import { api } from "../api/client";
import { useAction, useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import { routeTo } from "../route";
import { Button, Failure, Labelled } from "../ui/controls";
import { Dialog } from "../ui/Dialog";

type Entry = Schemas["DashboardEntry"];

export function PinDialog({ answerId, onClose }: { answerId: string; onClose: () => void }) {
  const listed = useResource<Schemas["Dashboards"]>("/dashboards");
  const [pinnedTo, setPinnedTo] = useState<Entry>();
  const { busy, problem, run } = useAction();
  const pin = (path: string, more = {}) =>
    run(() => api.post<Entry>(path, { answer_ids: [answerId], ...more }).then(setPinnedTo));
  return (
    <Dialog title="Pin to a dashboard" onClose={onClose}>
      {pinnedTo ? (
        <p role="status" className="text-sm wrap-anywhere">
          Pinned to{" "}
          <a href={routeTo("dashboards", pinnedTo.id)} className="font-medium text-accent underline">
            {pinnedTo.title}
          </a>
          .
        </p>
      ) : (
        <>
          <div className="card divide-y empty:hidden">
            {listed.data?.dashboards
              .filter((each) => each.can_change)
              .map((each) => (
                <button
                  key={each.id}
                  disabled={busy}
                  onClick={() => pin(`/dashboards/${each.id}/tiles`)}
                  className="block w-full truncate px-4 py-3 text-left text-sm -outline-offset-2 hover:bg-panel"
                >
                  {each.title}
                </button>
              ))}
          </div>
          <form
            className="flex items-end gap-2 *:first:flex-1"
            onSubmit={(event) => {
              event.preventDefault();
              void pin("/dashboards", { title: new FormData(event.currentTarget).get("title") });
            }}
          >
            <Labelled label="New dashboard">
              <input
                name="title"
                data-autofocus
                required
                maxLength={200}
                placeholder="Weekly sales"
                className="field"
              />
            </Labelled>
            <Button type="submit" look="primary" busy={busy} className="h-10">
              Create and pin
            </Button>
          </form>
          <Failure problem={problem ?? listed.problem} />
        </>
      )}
    </Dialog>
  );
}
