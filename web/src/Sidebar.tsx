import {
  Brain,
  ChartColumn,
  Database,
  Download,
  LayoutDashboard,
  LogOut,
  type LucideIcon,
  Moon,
  Pencil,
  Settings,
  Sigma,
  SquarePen,
  Sun,
  Trash2,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "./api/client";
import { useAction } from "./api/hooks";
import { signOut } from "./api/key";
import type { Schemas, Session, Setup } from "./api/types";
import { transcript } from "./chat/transcript";
import { sessionPath } from "./chat/useConversations";
import icon from "./icon.svg";
import { routeTo, useRoute } from "./route";
import { Badge, Failure, IconButton } from "./ui/controls";
import { Dialog } from "./ui/Dialog";
import { download } from "./ui/files";
import { ConfirmDialog, TitleDialog } from "./ui/prompts";
import { toggleTheme, useIsDark } from "./ui/theme";

type Listeners = { onRename: (id: string, title: string) => Promise<void>; onDelete: (id: string) => Promise<void> };
type Props = Listeners & {
  sessions: Session[];
  waiting: number;
  setup?: Setup;
  picked?: string;
  onPick: (database?: string) => void;
};

const LINK =
  "flex min-h-9 shrink-0 items-center gap-2.5 rounded-lg px-2.5 text-sm -outline-offset-2 hover:bg-raised aria-[current]:bg-raised";

/** It leads back to where the person last was in that view, or from within it to its start. */
function ViewLink({ view, icon: Icon, children }: { view: string; icon: LucideIcon; children: ReactNode }) {
  const isOpen = useRoute().view === view;
  const [last, setLast] = useState(routeTo(view));
  if (isOpen && last !== location.hash) setLast(location.hash);
  return (
    <a href={isOpen ? routeTo(view) : last} aria-current={isOpen ? "page" : undefined} className={LINK}>
      <Icon size={16} aria-hidden />
      {children}
    </a>
  );
}

export function Sidebar({ sessions, waiting, setup, picked, onPick, ...listeners }: Props) {
  const isDark = useIsDark();
  const { view, id } = useRoute();
  return (
    <nav
      aria-label="Recall"
      className="flex h-full w-68 shrink-0 flex-col gap-0.5 overflow-y-auto border-r bg-panel p-2"
    >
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
      <ViewLink view="dashboards" icon={LayoutDashboard}>
        Dashboards
      </ViewLink>
      <ViewLink view="memory" icon={Brain}>
        <span className="flex-1">Memory</span>
        {waiting > 0 && <Badge tone="warn">{waiting} to review</Badge>}
      </ViewLink>
      <ViewLink view="metrics" icon={Sigma}>
        Metrics
      </ViewLink>
      <ViewLink view="schema" icon={Database}>
        Schema
      </ViewLink>
      {setup && setup.caller.role !== "reader" && (
        <ViewLink view="usage" icon={ChartColumn}>
          Usage
        </ViewLink>
      )}
      {setup?.caller.role === "admin" && (
        <ViewLink view="admin" icon={Settings}>
          Admin
        </ViewLink>
      )}
      <p className="mt-4 px-2.5 py-1 text-xs font-medium text-quiet">
        {sessions.length ? "Chats" : "Your chats will be kept here"}
      </p>
      <ul className="min-h-24 flex-1 overflow-y-auto">
        {sessions.map((session) => (
          <Entry key={session.id} session={session} isOpen={view === "chat" && id === session.id} {...listeners} />
        ))}
      </ul>
      {setup?.caller.person && (
        <div className="flex items-center gap-2 border-t py-2 pl-2.5">
          <div className="min-w-0 flex-1 text-xs *:truncate">
            <p className="font-medium">{setup.caller.person}</p>
            <p className="text-quiet">{[setup.caller.role, setup.caller.tenant].filter(Boolean).join(" · ")}</p>
          </div>
          <IconButton label="Sign out" icon={LogOut} onClick={signOut} />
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

function Entry({ session, isOpen, onRename, onDelete }: Listeners & { session: Session; isOpen: boolean }) {
  const [asking, setAsking] = useState<"rename" | "delete" | "download">();
  const { problem, run } = useAction();
  const close = () => setAsking(undefined);
  async function save() {
    setAsking("download");
    const { history } = await api.get<Schemas["History"]>(`${sessionPath(session.id)}/history`);
    download(`${session.title}.md`, transcript(session.title, history));
    close();
  }
  async function remove() {
    await onDelete(session.id);
    if (isOpen) location.assign("#/");
  }
  return (
    <li className={`group flex items-center rounded-lg hover:bg-raised ${isOpen ? "bg-raised" : ""}`}>
      <a
        href={routeTo("chat", session.id)}
        title={session.title}
        aria-current={isOpen ? "page" : undefined}
        className={`${LINK} min-w-0 flex-1`}
      >
        <span className="truncate">{session.title}</span>
      </a>
      <span
        className={`flex ${isOpen ? "" : "group-focus-within:not-sr-only! group-hover:not-sr-only! md:pointer-fine:sr-only"}`}
      >
        <IconButton label="Rename" icon={Pencil} onClick={() => setAsking("rename")} />
        <IconButton label="Download as Markdown" icon={Download} onClick={() => run(save)} />
        <IconButton label="Delete" icon={Trash2} onClick={() => setAsking("delete")} />
      </span>
      {asking === "rename" && (
        <TitleDialog
          title="Rename this chat"
          start={session.title}
          onSave={(title) => onRename(session.id, title)}
          onClose={close}
        />
      )}
      {asking === "delete" && (
        <ConfirmDialog title="Delete this chat?" verb="Delete" onConfirm={remove} onClose={close}>
          “{session.title}” will be gone for good. What you taught or pinned in it stays.
        </ConfirmDialog>
      )}
      {asking === "download" && problem && (
        <Dialog title="The chat was not downloaded" onClose={close}>
          <Failure problem={problem} onRetry={() => run(save)} />
        </Dialog>
      )}
    </li>
  );
}
