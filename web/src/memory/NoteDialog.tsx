import { Pencil, Trash2, Undo2 } from "lucide-react";
import { use, useState } from "react";
import { api } from "../api/client";
import { Databases } from "../api/database";
import { useAction, useResource } from "../api/hooks";
import { IsReader } from "../api/role";
import type { Change, Note, Schemas } from "../api/types";
import { Badge, Button, Failure, Labelled } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { inTime } from "../ui/formats";
import { Sql, SqlEditor } from "../ui/Sql";
import { body, Difference } from "./ChangePreview";
import { ForgetDialog } from "./ForgetDialog";
import { MetricHint } from "./MetricHint";
import { ModelRewrites } from "./ModelRewrites";
import { Remarks } from "./Remarks";

const TONES = { active: "good", needs_review: "warn", superseded: "plain", forgotten: "plain" } as const;

type Props = { note: Note; startsEditing?: boolean; onClose: () => void; onChanged?: () => void };

export function NoteDialog({ note, startsEditing = false, onClose, onChanged }: Props) {
  // A cached answer that is edited becomes a taught query, which is another note.
  const [taught, setTaught] = useState<Note>();
  const [isForgetting, setForgetting] = useState(false);
  const history = useResource<Schemas["Notes"]>(`/memory/history?topic=${(taught ?? note).id}`);
  const [isEditing, setEditing] = useState(startsEditing);
  const [applied, setApplied] = useState<Change>();
  const { busy, problem, run } = useAction();
  const mayChange = !use(IsReader) || note.owner !== "";
  const versions = history.data?.notes.length ? history.data.notes : [taught ?? note];
  const current = versions.findLast((each) => each.status === "active" || each.status === "needs_review");
  const latest = current ?? versions.at(-1) ?? note;
  function changed(change?: Change) {
    setApplied(change);
    setEditing(false);
    history.reload();
    onChanged?.();
  }
  const undo = () => run(() => api.post<Change>("/memory/undo", { topic: latest.id }).then(changed));
  return (
    <Dialog title={note.topic} onClose={onClose}>
      {isEditing ? (
        <Editor note={latest} onSaved={changed} onTaught={setTaught} onCancel={() => setEditing(false)} />
      ) : (
        <>
          {latest.sql ? <Sql sql={latest.sql} /> : <p className="whitespace-pre-line wrap-anywhere">{latest.text}</p>}
          {latest.check && (
            <p className="text-sm text-quiet">
              Enforced: <code>{JSON.stringify(latest.check)}</code>
            </p>
          )}
          <div hidden={!mayChange} className="flex flex-wrap gap-2">
            {current && (
              <Button icon={Pencil} onClick={() => setEditing(true)}>
                Edit
              </Button>
            )}
            {(!current || current.id !== versions[0]?.id) && (
              <Button icon={Undo2} disabled={busy} onClick={undo}>
                Undo last change
              </Button>
            )}
            {current && (
              <Button look="danger" icon={Trash2} disabled={busy} onClick={() => setForgetting(true)}>
                Forget
              </Button>
            )}
          </div>
          <Remarks change={applied} />
        </>
      )}
      <Failure problem={problem ?? history.problem} />
      {isForgetting && <ForgetDialog note={latest} onForgotten={changed} onClose={() => setForgetting(false)} />}
      <h3 className="border-t pt-4 text-sm font-semibold">History</h3>
      <ol className="flex flex-col gap-4">
        {versions
          .map((version, index) => (
            <li key={version.id} className="flex flex-col gap-1 border-l-2 pl-3">
              <p className="flex flex-wrap items-center gap-2 text-xs text-quiet">
                <span className="font-semibold text-ink">v{version.version}</span>
                <Badge tone={TONES[version.status]}>{version.status.replace("_", " ")}</Badge>
                {inTime(version.created_at)} ·{" "}
                {version.authority === "curated" ? "from a file" : version.author || "Recall"}
              </p>
              <Difference before={versions[index - 1]} after={version} />
              {(version.reason || version.status_reason) && (
                <p className="text-xs text-quiet">
                  {version.reason} {version.status_reason}
                </p>
              )}
            </li>
          ))
          .reverse()}
      </ol>
    </Dialog>
  );
}

type EditorProps = {
  note: Note;
  onSaved: (change?: Change) => void;
  onTaught: (note: Note) => void;
  onCancel: () => void;
};

function Editor({ note, onSaved, onTaught, onCancel }: EditorProps) {
  const [reason, setReason] = useState("");
  const [text, setText] = useState(body(note));
  const [keepsCheck, setKeepsCheck] = useState(true);
  const [previewed, setPreviewed] = useState<{ of: string; change: Change }>();
  const { busy, problem, run } = useAction();
  const database = use(Databases).picked;
  const correction = { topic: note.id, text, check: keepsCheck ? note.check : {} };
  // A preview is slow enough for the text to have changed by the time that it comes.
  const request = JSON.stringify(correction);
  const preview = previewed?.of === request ? previewed.change : undefined;
  const correct = (dry_run: boolean) => api.post<Change>("/memory/correct", { ...correction, reason, dry_run });
  const submit = () =>
    note.sql
      ? api
          .post<Note>("/memory/teach", { question: note.text, sql: text, database })
          .then(onTaught)
          .then(() => onSaved())
      : preview
        ? correct(false).then(onSaved)
        : correct(true).then((change) => setPreviewed({ of: request, change }));
  const field = {
    autoFocus: true,
    "data-autofocus": true,
    required: true,
    value: text,
    onChange: (event: { target: { value: string } }) => setText(event.target.value),
  };
  return (
    <form
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        void run(submit);
      }}
    >
      <Labelled label={note.sql ? "Query" : "What it says"}>
        {note.sql ? <SqlEditor {...field} /> : <textarea rows={4} maxLength={10_000} className="field" {...field} />}
      </Labelled>
      {note.kind === "metric" && <MetricHint />}
      {!note.sql && (
        <Labelled label="Why? (optional)">
          <input maxLength={2000} value={reason} onChange={({ target }) => setReason(target.value)} className="field" />
        </Labelled>
      )}
      {note.check && (
        <label className="flex items-center gap-2 text-sm">
          <input type="checkbox" checked={keepsCheck} onChange={(event) => setKeepsCheck(event.target.checked)} />
          Keep enforcing <code>{JSON.stringify(note.check)}</code>
        </label>
      )}
      {preview && <ModelRewrites change={preview} correction={correction} />}
      <Failure problem={problem} />
      <div className="sticky -bottom-5 -my-2 flex justify-end gap-2 bg-page py-3">
        <Button look="ghost" onClick={onCancel}>
          Cancel
        </Button>
        <Button type="submit" look="primary" busy={busy}>
          {note.sql || preview ? "Save" : "Preview"}
        </Button>
      </div>
    </form>
  );
}
