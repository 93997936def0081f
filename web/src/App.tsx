import { Menu } from "lucide-react";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { Databases } from "./api/database";
import { useResource } from "./api/hooks";
import { useNeedsSignIn } from "./api/key";
import { HasModel } from "./api/model";
import { IsReader } from "./api/role";
import type { Schemas, Setup } from "./api/types";
import { ChatView } from "./chat/ChatView";
import type { Ask } from "./chat/turn";
import { useConversations } from "./chat/useConversations";
import { MemoryView } from "./memory/MemoryView";
import { MetricsView } from "./metrics/MetricsView";
import { SchemaView } from "./schema/SchemaView";
import { chatRoute, Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { Failure, IconButton } from "./ui/controls";

const POLL_MILLISECONDS = 700;

function onRouteChange(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

// randomUUID is missing where a page is served without HTTPS.
const newId = () => crypto.getRandomValues(new BigUint64Array(2)).reduce((id, part) => id + part.toString(36), "");

export const App = () => (useNeedsSignIn() ? <SignIn /> : <Workspace />);

function Workspace() {
  const route = useSyncExternalStore(onRouteChange, () => location.hash);
  const [picked, setPicked] = useState<string>();
  const setup = useResource<Setup>("/setup");
  const sessions = useResource<Schemas["Sessions"]>("/sessions");
  const review = useResource<Schemas["Notes"]>("/memory/review");
  const refresh = () => [setup, sessions, review].forEach((resource) => resource.reload());
  const { turns, load, recheck, send, stop, forget } = useConversations(refresh, picked);
  const drawer = useRef<HTMLDialogElement>(null);

  const session = decodeURIComponent(/^#\/chat\/(.+)/.exec(route)?.[1] ?? "");
  const isLoading = session !== "" && !turns[session];
  useEffect(() => void (isLoading && load(session)), [isLoading, load, session]);

  const isStored = sessions.data?.sessions.some((each) => each.id === session);
  useEffect(() => void (isStored && recheck(session)), [isStored, recheck, session]);

  const { reload: reloadSetup } = setup;
  const download = setup.data?.download;
  useEffect(() => {
    if (!download || download.error) return;
    const timer = setTimeout(reloadSetup, POLL_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [download, reloadSetup]);

  function ask(...[prompt, options]: Parameters<Ask>) {
    const id = session || newId();
    void send(id, prompt, options);
    location.assign(chatRoute(id));
  }

  const waiting = review.data?.notes ?? [];
  const stored = sessions.data?.sessions ?? [];
  // A chat is stored when its first answer ends, and must be found before that.
  const unstored = Object.entries(turns).flatMap(([id, [first]]) =>
    first?.isNew && !stored.some((each) => each.id === id) ? [{ id, title: first.prompt, updated_at: "" }] : [],
  );
  const sidebar = (
    <Sidebar
      route={route}
      sessions={[...unstored, ...stored]}
      onDeleted={forget}
      waiting={waiting.length}
      setup={setup.data}
      picked={picked}
      onPick={setPicked}
      onChanged={refresh}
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
            <Failure problem={setup.problem} />
          </div>
        )}
        <IsReader value={setup.data?.caller.role === "reader"}>
          <HasModel value={Boolean(setup.data?.model)}>
            <Databases value={{ names: setup.data?.databases ?? [], picked }}>
              {route === "#/memory" ? (
                <MemoryView waiting={waiting} onChanged={refresh} />
              ) : route === "#/metrics" ? (
                <MetricsView key={picked} onChanged={refresh} />
              ) : route === "#/schema" ? (
                <SchemaView key={picked} onAsk={ask} />
              ) : (
                !isLoading && (
                  <ChatView
                    key={session}
                    turns={turns[session] ?? []}
                    setup={setup.data}
                    onAsk={ask}
                    onStop={() => stop(session)}
                    onChanged={() => {
                      refresh();
                      if (isStored) void recheck(session);
                    }}
                  />
                )
              )}
            </Databases>
          </HasModel>
        </IsReader>
      </main>
    </div>
  );
}
