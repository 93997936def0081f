import { Plus, Undo2 } from "lucide-react";
import { use, useDeferredValue, useState } from "react";
import { poll } from "../api/changes";
import { api } from "../api/client";
import { Databases, withQuery } from "../api/database";
import { useAction, useResource } from "../api/hooks";
import { IsReader } from "../api/role";
import type { Change, Note, Schemas } from "../api/types";
import { Button, Failure, Switch } from "../ui/controls";
import { Nothing, Screen } from "../ui/Screen";
import { Lineage } from "./Lineage";
import { NewNoteDialog } from "./NewNoteDialog";
import { NoteDialog } from "./NoteDialog";
import { NoteList } from "./NoteList";
import { Remarks } from "./Remarks";
import { Waiting } from "./Waiting";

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

export function MemoryView({ review }: { review?: Schemas["Review"] }) {
  const [tab, setTab] = useState<"notes" | "review" | "lineage" | "forgotten">("notes");
  const [words, setWords] = useState("");
  const [opened, setOpened] = useState<Note | "new">();
  const [applied, setApplied] = useState<Change>();
  const query = useDeferredValue(tab === "notes" ? words.trim() : "");
  const path = withQuery("/memory", { q: query, database: use(Databases).picked });
  const found = useResource<Schemas["Notes"]>(path, "changes");
  const kept = found.data?.notes.filter((note) => note.kind !== "example");
  const notes = query ? kept : kept?.toSorted((one, other) => ORDER.indexOf(one.kind) - ORDER.indexOf(other.kind));
  const waiting = review?.notes ?? [];
  const close = () => setOpened(undefined);
  return (
    <Screen
      title="Memory"
      about="The rules, verified queries and lessons that answers rest on."
      tools={
        <Button look="primary" icon={Plus} onClick={() => setOpened("new")}>
          {use(IsReader) ? "New preference" : "New rule"}
        </Button>
      }
    >
      <Switch
        label="View"
        options={{
          notes: "Notes",
          review: waiting.length ? `Review (${waiting.length})` : "Review",
          lineage: "Lineage",
          forgotten: "Forgotten",
        }}
        value={tab}
        onChange={(chosen) => {
          setTab(chosen);
          poll();
        }}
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
          <Failure problem={found.problem} onRetry={found.reload} />
          {notes?.length === 0 && (
            <Nothing>
              {query ? "No note matches." : "Nothing is remembered yet. Add a rule, or mark an answer as right."}
            </Nothing>
          )}
          <NoteList notes={notes ?? []} onOpen={setOpened} />
        </>
      )}
      {tab === "review" && (
        <>
          <Remarks change={applied} />
          {waiting.map((note) => (
            <Waiting
              key={note.id}
              note={note}
              rivals={review?.rivals[note.id] ?? []}
              onOpen={() => setOpened(note)}
              onChanged={setApplied}
            />
          ))}
          {!waiting.length && (
            <Nothing>Nothing is waiting. What a correction puts in doubt will be listed here.</Nothing>
          )}
        </>
      )}
      {tab === "lineage" && notes && <Lineage notes={notes} onOpen={setOpened} />}
      {tab === "forgotten" && <Forgotten onOpen={setOpened} />}
      {opened === "new" && <NewNoteDialog onClose={close} onSaved={close} />}
      {opened && opened !== "new" && <NoteDialog note={opened} onClose={close} />}
    </Screen>
  );
}

function Forgotten({ onOpen }: { onOpen: (note: Note) => void }) {
  const { data, problem: failure } = useResource<Schemas["Notes"]>("/memory/forgotten", "polls");
  const { busy, problem, run } = useAction();
  const isReader = use(IsReader);
  const restore = (note: Note) =>
    (!isReader || note.owner) && (
      <Button
        icon={Undo2}
        disabled={busy}
        className="mr-3"
        onClick={() => run(() => api.post("/memory/undo", { topic: note.id }))}
      >
        Restore
      </Button>
    );
  return (
    <>
      <Failure problem={problem ?? failure} />
      {data?.notes.length === 0 && <Nothing>Nothing has been forgotten.</Nothing>}
      <NoteList notes={data?.notes ?? []} onOpen={onOpen} tools={restore} />
    </>
  );
}
