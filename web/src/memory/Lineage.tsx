import { ArrowDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useResource } from "../api/hooks";
import type { Note, Schemas } from "../api/types";
import { routeTo } from "../route";
import { Badge, Failure } from "../ui/controls";
import { Nothing } from "../ui/Screen";
import { NoteList } from "./NoteList";

/** One note, between what it is built on and what is built on it. Any of those can be put in the middle. */
export function Lineage({ notes, onOpen }: { notes: Note[]; onOpen: (note: Note) => void }) {
  const [chosen, setChosen] = useState<Note>();
  const centre = notes.find((note) => note.topic === chosen?.topic && note.kind === chosen.kind) ?? chosen ?? notes[0];
  if (!centre) return <Nothing>Nothing is remembered yet.</Nothing>;
  return (
    <>
      <select
        aria-label="Note"
        value={centre.id}
        onChange={({ target }) => setChosen(notes.find((note) => note.id === target.value))}
        className="field"
      >
        {[...(notes.includes(centre) ? [] : [centre]), ...notes].map((note) => (
          <option key={note.id} value={note.id}>
            {note.topic}
          </option>
        ))}
      </select>
      <Around id={centre.id} onChoose={setChosen} onOpen={onOpen} />
    </>
  );
}

function Around({ id, onChoose, onOpen }: { id: string } & Record<"onChoose" | "onOpen", (note: Note) => void>) {
  const { data, problem, reload } = useResource<Schemas["Lineage"]>(`/memory/lineage?topic=${id}`, "changes");
  if (problem || !data) return <Failure problem={problem} onRetry={reload} />;
  return (
    <>
      <Step title="Built on" isEmpty={!data.tables.length && !data.built_on.length}>
        <p className="flex flex-wrap gap-1.5 wrap-anywhere *:max-w-full">
          {data.tables.map((name) => (
            <Badge key={name}>{name}</Badge>
          ))}
        </p>
        <NoteList notes={data.built_on} onOpen={onChoose} />
      </Step>
      <ArrowDown aria-hidden className="self-center text-quiet" />
      <div className="rounded-xl outline-2 outline-accent">
        <NoteList notes={[data.note]} onOpen={onOpen} />
      </div>
      <ArrowDown aria-hidden className="self-center text-quiet" />
      <Step title="Used by" isEmpty={!data.used_by.length && !data.tiles.length}>
        {data.tiles.map((each, index) => (
          <a
            key={index}
            href={routeTo("dashboards", each.dashboard_id)}
            className="card px-4 py-3 text-sm wrap-anywhere hover:bg-panel"
          >
            <span className="font-medium">{each.tile}</span> <Badge>tile</Badge>{" "}
            <span className="text-quiet">on {each.dashboard}</span>
          </a>
        ))}
        <NoteList notes={data.used_by} onOpen={onChoose} />
      </Step>
    </>
  );
}

const Step = ({ title, isEmpty, children }: { title: string; isEmpty: boolean; children: ReactNode }) => (
  <section aria-label={title} className="flex flex-col gap-2">
    <h2 className="text-sm font-semibold">{title}</h2>
    {isEmpty ? <p className="text-sm text-quiet">Nothing.</p> : children}
  </section>
);
