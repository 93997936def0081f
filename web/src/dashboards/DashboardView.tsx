import { Link, Pencil, RotateCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { withQuery } from "../api/database";
import { useAction, useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import type { Ask } from "../chat/turn";
import { routeTo, useRoute } from "../route";
import { Button, Failure, IconButton, Labelled, Spinner } from "../ui/controls";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { ConfirmDialog, TitleDialog } from "../ui/prompts";
import { Nothing, Screen } from "../ui/Screen";
import { type TileChange, TileView } from "./TileView";

type Dashboard = Schemas["OpenDashboard"];
type Tile = Schemas["Tile"];

function changed(tiles: Tile[], tile: Tile, { place, seen, ...fields }: TileChange) {
  const own = { ...tile, ...fields, ...(seen && { restated: null }) };
  return tiles.filter((each) => each !== tile).toSpliced(place ?? tiles.indexOf(tile), 0, own);
}

export function DashboardView({ id, onAsk }: { id: string; onAsk: Ask }) {
  const { query } = useRoute();
  const period = { start: query.get("start") ?? "", end: query.get("end") ?? "" };
  const path = `/dashboards/${encodeURIComponent(id)}`;
  const { data, problem, isLoading, reload } = useResource<Dashboard>(withQuery(path, period), "changes");
  // Arranging must not run every query again.
  const [arranged, setArranged] = useState<{ of?: Dashboard; now: Dashboard }>();
  const dashboard = arranged && arranged.of === data ? arranged.now : data;
  const [asking, setAsking] = useState<"rename" | "delete" | "share">();
  const arranging = useAction();
  const close = () => setAsking(undefined);
  if (!dashboard)
    return <div className="p-4">{problem ? <Failure problem={problem} onRetry={reload} /> : <Spinner />}</div>;

  const { tiles, can_change } = dashboard;
  const update = (fields: Partial<Dashboard>) => setArranged({ of: data, now: { ...dashboard, ...fields } });
  const change = (tile: Tile, fields: TileChange) =>
    api.patch(`${path}/tiles/${tile.id}`, fields).then(() => update({ tiles: changed(tiles, tile, fields) }));
  const remove = (tile: Tile) =>
    api.delete(`${path}/tiles/${tile.id}`).then(() => update({ tiles: tiles.filter((each) => each !== tile) }));
  const tools = (
    <>
      <Button icon={RotateCw} busy={isLoading} onClick={reload}>
        Refresh
      </Button>
      <Button icon={Link} onClick={() => setAsking("share")}>
        Share
      </Button>
      {can_change && <IconButton label="Rename the dashboard" icon={Pencil} onClick={() => setAsking("rename")} />}
      {can_change && <IconButton label="Delete the dashboard" icon={Trash2} onClick={() => setAsking("delete")} />}
    </>
  );
  return (
    <Screen title={dashboard.title} about={`By ${dashboard.author}`} tools={tools}>
      <form
        key={query.toString()}
        aria-label="Period"
        className="flex flex-wrap items-end gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          const days = Object.fromEntries(new FormData(event.currentTarget)) as typeof period;
          location.assign(routeTo("dashboards", id, days));
        }}
      >
        <Labelled label="From">
          <input type="date" name="start" defaultValue={period.start} className="field h-9" />
        </Labelled>
        <Labelled label="Through">
          <input type="date" name="end" defaultValue={period.end} className="field h-9" />
        </Labelled>
        <Button type="submit" className="h-9">
          Apply
        </Button>
        {(period.start || period.end) && (
          <Button look="ghost" className="h-9" onClick={() => location.assign(routeTo("dashboards", id))}>
            Clear
          </Button>
        )}
      </form>
      <Failure problem={problem ?? arranging.problem} />
      {!tiles.length && <Nothing>It has no tiles. Ask a question, and press Pin under its answer.</Nothing>}
      <div
        hidden={Boolean(problem)}
        aria-busy={isLoading}
        className="grid grid-cols-1 items-start gap-4 transition aria-busy:opacity-50 lg:grid-cols-2"
      >
        {tiles.map((tile, place) => (
          <TileView
            key={tile.id}
            tile={tile}
            hasPeriod={Boolean(dashboard.start || dashboard.end)}
            onAsk={() => onAsk(tile.question)}
            editing={
              can_change
                ? {
                    place,
                    count: tiles.length,
                    run: arranging.run,
                    change: (fields) => change(tile, fields),
                    remove: () => remove(tile),
                  }
                : undefined
            }
          />
        ))}
      </div>
      {asking === "rename" && (
        <TitleDialog
          title="Rename this dashboard"
          start={dashboard.title}
          onSave={(title) => api.patch(path, { title }).then(() => update({ title }))}
          onClose={close}
        />
      )}
      {asking === "delete" && (
        <ConfirmDialog
          title="Delete this dashboard?"
          verb="Delete"
          onConfirm={() => api.delete(path).then(() => location.assign(routeTo("dashboards")))}
          onClose={close}
        >
          “{dashboard.title}” will be gone for everyone, for good.
        </ConfirmDialog>
      )}
      {asking === "share" && (
        <Dialog title="Share this dashboard" onClose={close}>
          <div className="flex items-center gap-1">
            <input
              readOnly
              aria-label="Link"
              value={location.href}
              onFocus={({ target }) => target.select()}
              className="field"
            />
            <CopyButton label="Copy the link" text={location.href} />
          </div>
          <p className="text-sm text-quiet">
            The link holds no key and no data. Whoever opens it signs in, and sees what their own role and tenant allow.
          </p>
        </Dialog>
      )}
    </Screen>
  );
}
