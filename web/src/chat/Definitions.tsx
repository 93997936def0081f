import type { Note } from "../api/types";
import { Badge } from "../ui/controls";

/** The metrics that an answer was compiled from, as they were then. */
export const Definitions = ({ notes, onOpen }: { notes: Note[]; onOpen: (note: Note) => void }) => (
  <ul aria-label="Definitions used" className="card divide-y text-sm empty:hidden">
    {notes.map((note) => (
      <li key={note.id} className="px-3 py-2 wrap-anywhere">
        <button onClick={() => onOpen(note)} className="mr-2 rounded text-left font-medium hover:underline">
          {note.topic} <Badge>v{note.version}</Badge>
        </button>
        <span className="text-quiet">{note.text}</span>
      </li>
    ))}
  </ul>
);
