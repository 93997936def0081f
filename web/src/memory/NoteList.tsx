import type { ReactNode } from "react";
import type { Note } from "../api/types";
import { Badge } from "../ui/controls";
import { body } from "./ChangePreview";

const MOST_LISTED = 300;

export const Heading = ({ note }: { note: Note }) => (
  <span className="flex w-full flex-wrap items-center gap-x-2 gap-y-1">
    <span className="max-w-full truncate text-sm font-medium">{note.topic}</span>
    <Badge>{note.kind === "example" ? "cached" : note.kind.replace("_", " ")}</Badge>
    {note.scope && <Badge>{note.scope}</Badge>}
    {note.shared && <Badge>shared</Badge>}
    {note.owner && <Badge>only yours</Badge>}
    {note.version > 1 && <Badge>v{note.version}</Badge>}
    {note.status === "needs_review" && <Badge tone="warn">in review</Badge>}
  </span>
);

type Props = { notes: Note[]; onOpen: (note: Note) => void; tools?: (note: Note) => ReactNode };

export const NoteList = ({ notes, onOpen, tools }: Props) => (
  <ul className="card divide-y empty:hidden">
    {notes.slice(0, MOST_LISTED).map((note) => (
      <li key={note.id} className="flex items-center">
        <button
          onClick={() => onOpen(note)}
          className="flex min-w-0 flex-1 flex-col gap-1 px-4 py-3 text-left -outline-offset-2 hover:bg-panel"
        >
          <Heading note={note} />
          <span
            className={`line-clamp-2 text-quiet wrap-anywhere ${note.sql ? "font-mono text-xs leading-5" : "text-sm"}`}
          >
            {body(note)}
          </span>
        </button>
        {tools?.(note)}
      </li>
    ))}
    {notes.length > MOST_LISTED && (
      <li className="px-4 py-3 text-sm text-quiet">{notes.length - MOST_LISTED} more. Search to find them.</li>
    )}
  </ul>
);
