import { use, useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { IsReader, Person } from "../api/role";
import type { Change, Note } from "../api/types";
import { Button, Failure } from "../ui/controls";
import { Sql } from "../ui/Sql";
import { Difference } from "./ChangePreview";
import { ForgetDialog } from "./ForgetDialog";
import { Heading } from "./NoteList";

type Props = { note: Note; rivals: Note[]; onOpen: () => void; onChanged: (change: Change) => void };

/** A note in the review queue, beside any that it stands against. */
export function Waiting({ note, rivals, onOpen, onChanged }: Props) {
  const { busy, problem, run } = useAction();
  const [isForgetting, setForgetting] = useState(false);
  const act = (verb: string, more = {}) => ({
    disabled: busy,
    onClick: () => run(() => api.post<Change>(`/memory/${verb}`, { topic: note.id, ...more }).then(onChanged)),
  });
  const [isReader, person] = [use(IsReader), use(Person)];
  const [isDisputed, isFeedback] = [note.status === "active", note.kind === "feedback"];
  return (
    <section aria-label={note.topic} className="card flex flex-col gap-2 p-4">
      <Heading note={note} />
      <p className="text-sm text-warn wrap-anywhere">
        {isDisputed ? "A newer note disputes it, and leads for now." : note.status_reason}
      </p>
      {note.sql ? <Sql sql={note.sql} /> : !isFeedback && <p className="text-sm wrap-anywhere">{note.text}</p>}
      {rivals.map((rival) => (
        <div key={rival.id} className="rounded-lg bg-panel p-3 text-sm wrap-anywhere">
          <p className="mb-1 font-medium">
            {isDisputed ? `The newer note, “${rival.topic}”, says` : `“${rival.topic}” now says`}
          </p>
          {rival.sql ? <Sql sql={rival.sql} /> : <p className="whitespace-pre-line">{rival.text}</p>}
        </div>
      ))}
      {note.proposed_sql && (
        <div className="rounded-lg bg-panel p-3">
          <p className="mb-1 text-sm font-medium">Rewritten to follow the definitions</p>
          <Difference before={note} after={{ ...note, sql: note.proposed_sql }} />
        </div>
      )}
      <Failure problem={problem} />
      <div className="mt-1 flex flex-wrap items-center gap-2">
        {isReader ? (
          <>
            <p className="text-sm text-quiet">Waiting for an editor.</p>
            {isFeedback && note.author === person && <Button {...act("forget")}>Take it back</Button>}
          </>
        ) : isFeedback ? (
          <>
            {rivals[0] && !rivals[0].sql ? (
              <>
                <Button {...act("confirm", { keep: "both" })}>Add to the rule</Button>
                <Button {...act("confirm", { keep: "newer" })}>Replace the rule</Button>
              </>
            ) : (
              <Button {...act("confirm")}>Accept</Button>
            )}
            <Button look="danger" {...act("forget")}>
              Dismiss
            </Button>
          </>
        ) : isDisputed ? (
          <>
            <Button {...act("resolve", { keep: "newer" })}>Keep the newer</Button>
            <Button {...act("resolve", { keep: "older" })}>Keep the older</Button>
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
            <Button look="danger" onClick={() => setForgetting(true)}>
              Forget
            </Button>
          </>
        )}
      </div>
      {isForgetting && <ForgetDialog note={note} onForgotten={onChanged} onClose={() => setForgetting(false)} />}
    </section>
  );
}
