import { Brain, Database, Download, LogOut, Moon, Pencil, Sigma, SquarePen, Sun, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "./api/client";
import { useAction } from "./api/hooks";
import { restartWith } from "./api/key";
import type { Schemas, Session, Setup } from "./api/types";
import { transcript } from "./chat/transcript";
import { sessionPath } from "./chat/useConversations";
import icon from "./icon.svg";
import { Badge, Button, Failure, IconButton, Labelled } from "./ui/controls";
import { Dialog } from "./ui/Dialog";
import { download } from "./ui/files";
import { toggleTheme, useIsDark } from "./ui/theme";

type Listeners = { onChanged: () => void; onDeleted: (id: string) => void };
type Props = Listeners & {
  route: string;
  sessions: Session[];
  waiting: number;
  setup?: Setup;
  picked?: string;
  onPick: (database?: string) => void;
};

const LINK =
  "flex min-h-9 items-center gap-2.5 rounded-lg px-2.5 text-sm -outline-offset-2 hover:bg-raised aria-[current]:bg-raised";

export const chatRoute = (id: string) => `#/chat/${encodeURIComponent(id)}`;

export function Sidebar({ route, sessions, waiting, setup, picked, onPick, ...listeners }: Props) {
  const isDark = useIsDark();
  const at = (href: string) => ({ href, "aria-current": route === href ? ("page" as const) : undefined });
  return (
    <nav aria-label="Recall" className="flex h-full w-68 shrink-0 flex-col gap-0.5 border-r bg-panel p-2">
      <p className="flex items-center gap-2 px-2 py-2.5 font-semibold">
        <img src={icon} alt="" className="size-6" />
        Recall
      </p>
      {setup && setup.databases.length > 1 && (
        <select
          aria-label="Database"
          className="field mb-1"
          value={picked ?? ""}
          onChange={({ target }) => onPick(target.value || undefined)}
        >
          <option value="">All databases</option>
          {setup.databases.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      <a href="#/" className={LINK}>
        <SquarePen size={16} aria-hidden />
        New chat
      </a>
      <a {...at("#/memory")} className={LINK}>
        <Brain size={16} aria-hidden />
        <span className="flex-1">Memory</span>
        {waiting > 0 && <Badge tone="warn">{waiting} to review</Badge>}
      </a>
      <a {...at("#/metrics")} className={LINK}>
        <Sigma size={16} aria-hidden />
        Metrics
      </a>
      <a {...at("#/schema")} className={LINK}>
        <Database size={16} aria-hidden />
        Schema
      </a>
      <p className="mt-4 px-2.5 py-1 text-xs font-medium text-quiet">
        {sessions.length ? "Chats" : "Your chats will be kept here"}
      </p>
      <ul className="min-h-0 flex-1 overflow-y-auto">
        {sessions.map((session) => (
          <Entry key={session.id} session={session} isOpen={route === chatRoute(session.id)} {...listeners} />
        ))}
      </ul>
      {setup?.caller.person && (
        <div className="flex items-center gap-2 border-t py-2 pl-2.5">
          <div className="min-w-0 flex-1 text-xs *:truncate">
            <p className="font-medium">{setup.caller.person}</p>
            <p className="text-quiet">{[setup.caller.role, setup.caller.tenant].filter(Boolean).join(" · ")}</p>
          </div>
          <IconButton label="Sign out" icon={LogOut} onClick={() => restartWith("")} />
        </div>
      )}
      <div className="flex items-center gap-2 border-t pt-2 pl-2.5">
        <div className="min-w-0 flex-1 text-xs *:truncate">
          <p title={setup?.database ?? ""} className="font-medium">
            {setup && (setup.database ?? "No database")}
          </p>
          <p className="text-quiet">{setup && (setup.model ?? "No model")}</p>
        </div>
        <IconButton label={isDark ? "Light theme" : "Dark theme"} icon={isDark ? Sun : Moon} onClick={toggleTheme} />
      </div>
    </nav>
  );
}

function Entry({ session, isOpen, onChanged, onDeleted }: Listeners & { session: Session; isOpen: boolean }) {
  const [asking, setAsking] = useState<"rename" | "delete">();
  const { busy, problem, run } = useAction();
  const path = sessionPath(session.id);
  const save = () =>
    run(async () =>
      download(
        `${session.title}.md`,
        transcript(session.title, (await api.get<Schemas["History"]>(`${path}/history`)).history),
      ),
    );
  async function confirm(title: FormDataEntryValue | null) {
    await (asking === "rename" ? api.patch(path, { title }) : api.delete(path));
    if (asking === "delete") onDeleted(session.id);
    if (asking === "delete" && isOpen) location.assign("#/");
    setAsking(undefined);
    onChanged();
  }
  return (
    <li className={`group flex items-center rounded-lg hover:bg-raised ${isOpen ? "bg-raised" : ""}`}>
      <a
        href={chatRoute(session.id)}
        title={session.title}
        aria-current={isOpen ? "page" : undefined}
        className={`${LINK} min-w-0 flex-1`}
      >
        <span className="truncate">{session.title}</span>
      </a>
      <span className={`flex ${isOpen ? "" : "sr-only group-focus-within:not-sr-only group-hover:not-sr-only"}`}>
        <IconButton label="Rename" icon={Pencil} onClick={() => setAsking("rename")} />
        <IconButton label="Download as Markdown" icon={Download} onClick={save} />
        <IconButton label="Delete" icon={Trash2} onClick={() => setAsking("delete")} />
      </span>
      {asking && (
        <Dialog
          title={asking === "rename" ? "Rename this chat" : "Delete this chat?"}
          onClose={() => setAsking(undefined)}
        >
          <form
            className="flex flex-col gap-4"
            onSubmit={(event) => {
              event.preventDefault();
              const title = new FormData(event.currentTarget).get("title");
              void run(() => confirm(title));
            }}
          >
            {asking === "rename" ? (
              <Labelled label="Title">
                <input
                  name="title"
                  data-autofocus
                  required
                  maxLength={200}
                  defaultValue={session.title}
                  className="field"
                />
              </Labelled>
            ) : (
              <p className="text-sm wrap-anywhere">
                “{session.title}” will be gone for good. What you taught in it stays.
              </p>
            )}
            <Failure problem={problem} />
            <Button type="submit" look={asking === "rename" ? "primary" : "danger"} busy={busy} className="self-end">
              {asking === "rename" ? "Save" : "Delete"}
            </Button>
          </form>
        </Dialog>
      )}
    </li>
  );
}
