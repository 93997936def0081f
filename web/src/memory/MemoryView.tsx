import { Plus } from "lucide-react";
import { use, useDeferredValue, useState } from "react";
import { api } from "../api/client";
import { Databases, withQuery } from "../api/database";
import { useAction, useResource } from "../api/hooks";
import { IsReader } from "../api/role";
import type { Change, Note, Schemas } from "../api/types";
import { Diagram } from "../pictures/Pictures";
import { Badge, Button, Failure, Switch } from "../ui/controls";
import { Sql } from "../ui/Sql";
import { body, Difference } from "./ChangePreview";
import { NewNoteDialog } from "./NewNoteDialog";
import { NoteDialog } from "./NoteDialog";
import { Remarks } from "./Remarks";

const MOST_LISTED = 300;
const ORDER = [
  "rule",
  "metric",
  "preference",
  "convention",
  "decision",
  "bug",
  "query",
  "learning",
  "quirk",
  "table",
  "document",
  "dbt_project",
];

export function MemoryView({ waiting, onChanged }: { waiting: Note[]; onChanged: () => void }) {
  const [tab, setTab] = useState<"notes" | "review" | "graph">("notes");
  const [words, setWords] = useState("");
  const [opened, setOpened] = useState<Note | "new">();
  const [applied, setApplied] = useState<Change>();
  const isReader = use(IsReader);
  const query = useDeferredValue(words.trim());
  const found = useResource<Schemas["Notes"]>(withQuery("/memory", { q: query, database: use(Databases).picked }));
  const kept = found.data?.notes.filter((note) => note.kind !== "example");
  const notes = query ? kept : kept?.toSorted((one, other) => ORDER.indexOf(one.kind) - ORDER.indexOf(other.kind));
  function changed(change?: Change) {
    setApplied(change);
    found.reload();
    onChanged();
  }
  return (
    <div className="overflow-y-auto px-4">
      <div className="mx-auto flex max-w-4xl flex-col gap-4 py-6">
        <div className="flex items-start justify-between gap-4">
          <div>
            <h1 className="text-2xl font-semibold tracking-tight">Memory</h1>
            <p className="mt-1 text-sm text-quiet">The rules, verified queries and lessons that answers rest on.</p>
          </div>
          <Button look="primary" icon={Plus} onClick={() => setOpened("new")}>
            {isReader ? "New preference" : "New rule"}
          </Button>
        </div>
        <Switch
          label="View"
          options={{ notes: "Notes", review: waiting.length ? `Review (${waiting.length})` : "Review", graph: "Graph" }}
          value={tab}
          onChange={setTab}
        />
        {tab === "notes" && (
          <>
            <input
              type="search"
              aria-label="Search the memory"
              placeholder="Search by words or meaning"
              maxLength={2000}
              value={words}
              onChange={(event) => setWords(event.target.value)}
              className="field"
            />
            <Failure problem={found.problem} />
            {notes?.length === 0 && (
              <Nothing>
                {query ? "No note matches." : "Nothing is remembered yet. Add a rule, or mark an answer as right."}
              </Nothing>
            )}
            <ul className="card divide-y empty:hidden">
              {notes?.slice(0, MOST_LISTED).map((note) => (
                <li key={note.id}>
                  <button
                    onClick={() => setOpened(note)}
                    className="flex w-full flex-col gap-1 px-4 py-3 text-left -outline-offset-2 hover:bg-panel"
                  >
                    <Heading note={note} />
                    <span
                      className={`line-clamp-2 text-quiet wrap-anywhere ${note.sql ? "font-mono text-xs leading-5" : "text-sm"}`}
                    >
                      {body(note)}
                    </span>
                  </button>
                </li>
              ))}
            </ul>
            {notes && notes.length > MOST_LISTED && (
              <p className="text-sm text-quiet">{notes.length - MOST_LISTED} more. Search to find them.</p>
            )}
          </>
        )}
        {tab === "review" && <Remarks change={applied} />}
        {tab === "review" &&
          (waiting.length ? (
            waiting.map((note) => (
              <Waiting key={note.id} note={note} onOpen={() => setOpened(note)} onChanged={changed} />
            ))
          ) : (
            <Nothing>Nothing is waiting. What a correction puts in doubt will be listed here.</Nothing>
          ))}
        {tab === "graph" && <Graph topics={[...new Set(kept?.map((note) => note.topic))]} />}
        {opened === "new" && (
          <NewNoteDialog
            onClose={() => setOpened(undefined)}
            onSaved={() => {
              setOpened(undefined);
              changed();
            }}
          />
        )}
        {opened && opened !== "new" && (
          <NoteDialog note={opened} onClose={() => setOpened(undefined)} onChanged={changed} />
        )}
      </div>
    </div>
  );
}

const Nothing = ({ children }: { children: string }) => (
  <p className="card p-10 text-center text-sm text-quiet">{children}</p>
);

const Heading = ({ note }: { note: Note }) => (
  <span className="flex w-full items-center gap-2">
    <span className="truncate text-sm font-medium">{note.topic}</span>
    <Badge>{note.kind === "example" ? "cached" : note.kind.replace("_", " ")}</Badge>
    {note.scope && <Badge>{note.scope}</Badge>}
    {note.shared && <Badge>shared</Badge>}
    {note.owner && <Badge>only yours</Badge>}
    {note.version > 1 && <Badge>v{note.version}</Badge>}
  </span>
);

function Waiting({ note, onOpen, onChanged }: { note: Note; onOpen: () => void; onChanged: (change: Change) => void }) {
  const { busy, problem, run } = useAction();
  const act = (verb: string, more = {}) => ({
    disabled: busy,
    onClick: () => run(() => api.post<Change>(`/memory/${verb}`, { topic: note.id, ...more }).then(onChanged)),
  });
  const isReader = use(IsReader);
  const isDisputed = note.status === "active";
  return (
    <section aria-label={note.topic} className="card flex flex-col gap-2 p-4">
      <Heading note={note} />
      <p className="text-sm text-warn">
        {isDisputed ? "A newer note disputes it, and leads for now." : note.status_reason}
      </p>
      {note.sql ? (
        <Sql sql={note.sql} />
      ) : (
        note.kind !== "feedback" && <p className="text-sm wrap-anywhere">{note.text}</p>
      )}
      {note.proposed_sql && (
        <div className="rounded-lg bg-panel p-3">
          <p className="mb-1 text-sm font-medium">Rewritten to follow the definitions</p>
          <Difference before={note} after={{ ...note, sql: note.proposed_sql }} />
        </div>
      )}
      <Failure problem={problem} />
      <div className="mt-1 flex flex-wrap gap-2">
        {isReader ? (
          <p className="text-sm text-quiet">Waiting for an editor.</p>
        ) : note.kind === "feedback" ? (
          <>
            <Button {...act("confirm")}>Accept</Button>
            <Button look="danger" {...act("forget")}>
              Dismiss
            </Button>
          </>
        ) : isDisputed ? (
          <>
            <Button {...act("resolve", { keep: "newer" })}>Keep the newer</Button>
            <Button {...act("resolve", { keep: "older" })}>Keep this</Button>
            <Button {...act("resolve", { keep: "both" })}>Keep both</Button>
          </>
        ) : (
          <>
            {note.proposed_sql && (
              <Button look="primary" {...act("confirm", { rewritten: true })}>
                Use the rewritten query
              </Button>
            )}
            <Button {...act("confirm")}>Still right</Button>
            <Button onClick={onOpen}>Open</Button>
            <Button look="danger" {...act("forget")}>
              Forget
            </Button>
          </>
        )}
      </div>
    </section>
  );
}

function Graph({ topics }: { topics: string[] }) {
  const [topic, setTopic] = useState(topics.length > 12 ? (topics[0] ?? "") : "");
  const { data, problem } = useResource<Schemas["Diagram"]>(`/memory/graph?topic=${encodeURIComponent(topic)}`);
  return (
    <>
      <select aria-label="Topic" value={topic} onChange={(event) => setTopic(event.target.value)} className="field">
        <option value="">Every note</option>
        {topics.map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
      <Failure problem={problem} />
      {data && <Diagram title="Memory graph" source={data.mermaid} />}
    </>
  );
}
