import { BadgeCheck, BookOpen, Database, History, Pencil, Sigma, Sparkles } from "lucide-react";
import { useState } from "react";
import type { Answer, Note } from "../api/types";
import { NoteDialog } from "../memory/NoteDialog";
import { Badge, Caution } from "../ui/controls";
import { inBytes } from "../ui/formats";
import { Warnings } from "../ui/Warnings";
import { Definitions } from "./Definitions";
import { definitionsUsed } from "./turn";

const ORIGINS = {
  verified: { tone: "good", icon: BadgeCheck, children: "Verified" },
  metric: { tone: "good", icon: Sigma, children: "Metric" },
  model: { icon: Sparkles, children: "Generated" },
  cache: { icon: History, children: "Generated earlier" },
  schema: { icon: Database, children: "From the schema" },
  edited: { icon: Pencil, children: "Edited" },
} as const;

/** How far the answer can be trusted, and what it rests on. */
export function Standing({ answer, isRetired }: { answer: Answer; isRetired?: boolean }) {
  const [opened, setOpened] = useState<Note>();
  const [band, tone] =
    answer.confidence >= 0.8
      ? (["High", "plain"] as const)
      : answer.confidence >= 0.55
        ? (["Medium", "plain"] as const)
        : (["Low", "warn"] as const);
  const definitions = definitionsUsed(answer);
  const chip =
    "inline-flex min-h-6 max-w-full items-center gap-1 rounded-full border px-2 text-xs text-quiet hover:bg-raised hover:text-ink";
  return (
    <>
      {isRetired && (
        <Caution>This answer no longer stands: it, or a note that it rests on, has been corrected.</Caution>
      )}
      {answer.origin && !isRetired && (
        <div className="flex flex-wrap items-center gap-1.5">
          <span title={answer.matched ?? answer.model ?? undefined} className="flex">
            <Badge {...ORIGINS[answer.origin]} />
          </span>
          {answer.origin === "metric" && answer.model && <Badge icon={Sparkles}>Chosen by the model</Badge>}
          {answer.status === "partial" && <Badge tone="warn">Partial</Badge>}
          <span title={answer.confidence_reasons.join(" ")} className="flex">
            <Badge tone={tone}>{band} confidence</Badge>
          </span>
          {typeof answer.bytes_scanned === "number" && <Badge>{inBytes(answer.bytes_scanned)} scanned</Badge>}
          {answer.notes_used
            .filter((note) => note.kind !== "table" && !definitions.includes(note))
            .map((note) => (
              <button key={note.id} className={chip} onClick={() => setOpened(note)}>
                <BookOpen size={12} aria-hidden className="shrink-0" />
                <span className="max-w-56 truncate">{note.topic}</span> v{note.version}
              </button>
            ))}
          {answer.sources.map(({ title, url }) => (
            <a
              key={url}
              href={/^https?:/.test(url) ? url : undefined}
              target="_blank"
              rel="noreferrer"
              className={chip}
            >
              <span className="truncate">{title}</span>
            </a>
          ))}
        </div>
      )}
      <Warnings warnings={answer.warnings} />
      <Definitions notes={definitions} onOpen={setOpened} />
      {opened && <NoteDialog note={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
