import { useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import type { Ask } from "../chat/turn";
import { routeTo, useRoute } from "../route";
import { Failure } from "../ui/controls";
import { counted } from "../ui/formats";
import { Nothing, Screen } from "../ui/Screen";
import { DashboardView } from "./DashboardView";

export default function Dashboards({ onAsk }: { onAsk: Ask }) {
  const { id } = useRoute();
  return id ? <DashboardView key={id} id={id} onAsk={onAsk} /> : <List />;
}

function List() {
  const { data, problem, reload } = useResource<Schemas["Dashboards"]>("/dashboards", "polls");
  return (
    <Screen title="Dashboards" about="Pinned answers, which are run afresh and follow every correction.">
      <Failure problem={problem} onRetry={reload} />
      {data?.dashboards.length === 0 && (
        <Nothing>There are none yet. Ask a question, and press Pin under its answer.</Nothing>
      )}
      <div className="grid grid-cols-1 gap-2 sm:grid-cols-2 lg:grid-cols-3">
        {data?.dashboards.map((each) => (
          <a key={each.id} href={routeTo("dashboards", each.id)} className="card px-4 py-3 *:truncate hover:bg-panel">
            <p className="font-medium">{each.title}</p>
            <p className="text-sm text-quiet">
              {counted(each.tile_count, "tile")} · {each.author}
            </p>
          </a>
        ))}
      </div>
    </Screen>
  );
}
