import { Menu } from "lucide-react";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { useChanges } from "./api/changes";
import { newId } from "./api/client";
import { Databases, withQuery } from "./api/database";
import { useResource } from "./api/hooks";
import { useNeedsSignIn } from "./api/key";
import { HasModel } from "./api/model";
import { IsReader, Person } from "./api/role";
import type { Schemas, Setup } from "./api/types";
import { ChatView } from "./chat/ChatView";
import type { Ask } from "./chat/turn";
import { useConversations } from "./chat/useConversations";
import { MemoryView } from "./memory/MemoryView";
import { MetricsView } from "./metrics/MetricsView";
import { routeTo, useRoute } from "./route";
import { SchemaView } from "./schema/SchemaView";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { Failure, IconButton } from "./ui/controls";

const POLL_MILLISECONDS = 700;
const AdminView = lazy(() => import("./admin/AdminView"));
const Dashboards = lazy(() => import("./dashboards/Dashboards"));
const UsageView = lazy(() => import("./usage/UsageView"));

export const App = () => (useNeedsSignIn() ? <SignIn /> : <Workspace />);

function Workspace() {
  const { view, id } = useRoute();
  const [picked, setPicked] = useState<string>();
  const setup = useResource<Setup>(withQuery("/setup", { database: picked }), "polls");
  const sessions = useResource<Schemas["Sessions"]>("/sessions", "polls");
  const review = useResource<Schemas["Review"]>("/memory/review", "polls");
  const chats = useConversations(sessions.reload, picked);
  const { turns, failures, load, recheck } = chats;
  const drawer = useRef<HTMLDialogElement>(null);
  if (picked && setup.problem?.code === "unknown_database") setPicked(undefined);

  const session = view === "chat" ? id : "";
  const isLoading = session !== "" && !turns[session];
  useEffect(() => void (isLoading && load(session)), [isLoading, load, session]);

  const polls = useChanges("polls");
  useEffect(() => void (session && !isLoading && recheck(session)), [isLoading, polls, recheck, session]);

  const { reload: reloadSetup } = setup;
  const download = setup.data?.download;
  useEffect(() => {
    if (!download || download.error) return;
    const timer = setTimeout(reloadSetup, POLL_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [download, reloadSetup]);

  function ask(...[prompt, options]: Parameters<Ask>) {
    const own = session || newId();
    void chats.send(own, prompt, options);
    location.assign(routeTo("chat", own));
  }

  const stored = sessions.data?.sessions ?? [];
  // The list of stored chats is read again only when an answer ends.
  const unlisted = Object.entries(turns).flatMap(([id, [first]]) =>
    first?.isNew && !stored.some((each) => each.id === id)
      ? [{ id, title: chats.titles[id] ?? first.prompt, updated_at: "" }]
      : [],
  );
  const sidebar = (
    <Sidebar
      sessions={[...unlisted, ...stored]}
      onRename={chats.rename}
      onDelete={chats.remove}
      waiting={review.data?.notes.length ?? 0}
      setup={setup.data}
      picked={picked}
      onPick={setPicked}
    />
  );
  const views: Record<string, React.ReactNode> = {
    memory: <MemoryView review={review.data} />,
    metrics: <MetricsView key={picked} onAsk={ask} />,
    schema: <SchemaView key={picked} onAsk={ask} />,
    dashboards: <Dashboards onAsk={ask} />,
    usage: <UsageView />,
    admin: setup.data && <AdminView setup={setup.data} onAsk={ask} />,
  };
  const chat = isLoading ? (
    <div className="p-4">
      <Failure problem={failures[session]} onRetry={() => load(session)} />
    </div>
  ) : (
    <ChatView
      key={session}
      session={session}
      turns={turns[session] ?? []}
      setup={setup.data}
      onAsk={ask}
      onStop={() => chats.stop(session)}
    />
  );
  return (
    <div className="flex h-dvh">
      <div className="hidden md:block">{sidebar}</div>
      <dialog
        ref={drawer}
        aria-label="Menu"
        className="h-dvh max-h-none"
        onClick={({ target }) =>
          (target === drawer.current || (target as Element).closest("a")) && drawer.current!.close()
        }
      >
        {sidebar}
      </dialog>
      <main className="flex min-w-0 flex-1 flex-col">
        <div className="flex items-center gap-2 border-b p-2 font-semibold md:hidden">
          <IconButton label="Menu" icon={Menu} onClick={() => drawer.current!.showModal()} />
          Recall
        </div>
        {setup.problem && (
          <div className="p-4">
            <Failure problem={setup.problem} onRetry={reloadSetup} />
          </div>
        )}
        <IsReader value={setup.data?.caller.role === "reader"}>
          <Person value={setup.data?.caller.person ?? ""}>
            <HasModel value={Boolean(setup.data?.model)}>
              <Databases value={{ names: setup.data?.databases ?? [], picked }}>
                <Suspense>{Object.hasOwn(views, view) ? views[view] : chat}</Suspense>
              </Databases>
            </HasModel>
          </Person>
        </IsReader>
      </main>
    </div>
  );
}
