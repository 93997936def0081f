import { diffArrays, diffWords } from "diff";
import type { ReactNode } from "react";
import type { Change, Note } from "../api/types";
import { AffectedList } from "./AffectedList";
import { ChangeWarnings, Patch } from "./Remarks";

export const body = (note: Note) => note.sql ?? note.text;

type Part = { value: string; added?: boolean; removed?: boolean };

const sentences = (text: string) => text.split(/(?<=[.?!])\s+|\n/);

/** Word by word, texts that share little read as a jumble. So prose goes by the sentence, and such SQL goes whole. */
function differences(before: Note, after: Note): Part[] {
  if (!after.sql)
    return diffArrays(sentences(before.text), sentences(after.text)).map((part) => ({
      ...part,
      value: `${part.value.join(" ")}\n`,
    }));
  const parts = diffWords(body(before), after.sql);
  const kept = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0);
  if (kept >= after.sql.length / 2) return parts;
  return [
    { value: `${body(before)}\n`, removed: true },
    { value: after.sql, added: true },
  ];
}

export function Difference({ before, after }: { before?: Note | null; after: Note }) {
  const shown: Part[] = before ? differences(before, after) : [{ value: body(after) }];
  return (
    <p className={`leading-6 whitespace-pre-wrap wrap-anywhere ${after.sql ? "font-mono text-[13px]" : "text-sm"}`}>
      {shown.map((part, index) =>
        part.added ? (
          <ins key={index} className="rounded-sm bg-good/15 no-underline">
            {part.value}
          </ins>
        ) : part.removed ? (
          <del key={index} className="rounded-sm bg-bad/10 text-bad">
            {part.value}
          </del>
        ) : (
          part.value
        ),
      )}
    </p>
  );
}

export function ChangePreview({ change, children }: { change: Change; children?: ReactNode }) {
  return (
    <div className="card flex flex-col gap-3 bg-panel p-3 sm:p-4 text-sm">
      {change.note && (
        <div>
          <p className="mb-1 font-medium">
            {change.replaced ? "Corrects" : "Remembers"} “{change.note.topic}”
          </p>
          <Difference before={change.replaced} after={change.note} />
          {change.note.check && (
            <p className="mt-1 text-quiet wrap-anywhere">
              Enforced: <code>{JSON.stringify(change.note.check)}</code>
            </p>
          )}
        </div>
      )}
      <ChangeWarnings change={change} />
      <div className="flex flex-col gap-4 border-t pt-3">
        {children}
        <AffectedList affected={change.affected} />
        {change.conflicts.length > 0 && (
          <p className="text-quiet">Worth a look too: {change.conflicts.map((note) => note.topic).join(", ")}.</p>
        )}
        <Patch change={change} />
      </div>
    </div>
  );
}
