import { use, useEffect, useState } from "react";
import { api, problemOf } from "../api/client";
import { useAction, useResource } from "../api/hooks";
import { HasModel } from "../api/model";
import { IsReader } from "../api/role";
import type { Answer, Note, Problem, Schemas } from "../api/types";
import { ChangePreview } from "../memory/ChangePreview";
import { MetricHint } from "../memory/MetricHint";
import { Button, Caution, Failure, Labelled, Switch } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { RowsTable } from "../ui/RowsTable";
import { SqlEditor } from "../ui/Sql";
import { definitionsUsed } from "./turn";

type Amendment = Schemas["Amendment"];
type Props = {
  answer: Answer;
  onClose: () => void;
  onApplied: (amendment?: Amendment) => void;
};

type Preview = { of: string; body?: object; amendment?: Amendment; problem?: Problem };

const PAUSE = 500;

const dryRun = (body: object) => api.post<Amendment>("/feedback", { ...body, dry_run: true });

/** The body that is previewed is the one that is applied, since a model may draft differently each time. */
async function previewOf(request: string, mayDraft: boolean): Promise<Preview> {
  const body = JSON.parse(request);
  const { answer_id, correction, topic } = body;
  const plain = { of: request, body, amendment: await dryRun(body) };
  // This runs at each pause in the typing, so the model is asked only about words that name no rule.
  if (!mayDraft || !correction || plain.amendment.change.replaced) return plain;
  const { draft } = await api
    .post<Schemas["Drafted"]>("/feedback/draft", { answer_id, correction, topic })
    .catch(() => ({ draft: null }));
  return draft ? { of: request, body: { ...body, draft }, amendment: await dryRun({ ...body, draft }) } : plain;
}

/** Takes a correction, and previews all that it changes while the person types. */
export function WrongDialog({ answer, onClose, onApplied }: Props) {
  const hasModel = use(HasModel);
  const [compiledFrom] = definitionsUsed(answer);
  const [way, setWay] = useState<"words" | "sql">(hasModel || compiledFrom ? "words" : "sql");
  const [typed, setTyped] = useState<string>();
  const [topic, setTopic] = useState(compiledFrom?.topic ?? "");
  /** The metric whose text the words began as. */
  const [startedFrom, setStartedFrom] = useState(compiledFrom);
  // The answer holds the definition as it was then.
  const metrics = useResource<Schemas["Metrics"]>("/metrics").data?.metrics;
  const start = metrics?.find(({ name }) => name === startedFrom?.topic)?.definition ?? startedFrom?.text ?? "";
  const words = typed ?? start;
  const [adds, setAdds] = useState(false);
  const [sql, setSql] = useState(answer.sql ?? "");
  const [preview, setPreview] = useState<Preview>();
  const { busy, problem, run } = useAction();
  const isReader = use(IsReader);
  const verdict = { verdict: "wrong", answer_id: answer.id } as const;
  const isGiven = way === "sql" ? sql.trim() !== "" && sql !== answer.sql : words.trim().length > 3 && words !== start;
  const request = isGiven
    ? JSON.stringify({ ...verdict, ...(way === "sql" ? { sql } : { correction: words, topic: topic || null, adds }) })
    : "";
  const rules = answer.notes_used.filter((note) => ["rule", "metric", "preference"].includes(note.kind));

  const mayDraft = hasModel && !adds && rules.length > 0;

  useEffect(() => {
    if (!request) return;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const outcome = await previewOf(request, mayDraft).catch((error) => ({ of: request, problem: problemOf(error) }));
      if (isCurrent) setPreview(outcome);
    }, PAUSE);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [request, mayDraft]);

  const shown = request ? preview : undefined;
  const isPreviewed = shown?.of === request && shown.amendment !== undefined;
  const change = shown?.amendment?.change;
  const target = rules.find((note) => note.topic === topic) ?? change?.replaced;
  const metric = target?.kind === "metric" ? target : undefined;
  const needsQuery = change ? !change.affected.some((item) => item.status === "restated") : !metric;
  function startFrom(note?: Note) {
    setStartedFrom(note);
    setTyped(undefined);
    setAdds(false);
  }
  function choose(chosen: string) {
    setTopic(chosen);
    // What the person typed is never replaced unasked.
    if (words === start) startFrom(rules.find((note) => note.topic === chosen && note.kind === "metric"));
  }
  return (
    <Dialog title="What is wrong?" onClose={onClose}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          if (isPreviewed && !busy) void run(async () => onApplied(await api.post<Amendment>("/feedback", shown.body)));
        }}
      >
        <Switch
          label="How to correct it"
          options={{ words: "Say it in words", sql: "Fix the SQL" }}
          value={way}
          onChange={setWay}
        />
        {way === "sql" ? (
          <Labelled label="The right query">
            <SqlEditor data-autofocus value={sql} onChange={(event) => setSql(event.target.value)} />
          </Labelled>
        ) : (
          <>
            <Labelled label="What is true?">
              <textarea
                data-autofocus
                className="field"
                rows={startedFrom ? 4 : 2}
                maxLength={10_000}
                placeholder="Revenue leaves out refunded orders"
                value={words}
                onChange={(event) => setTyped(event.target.value)}
                onKeyDown={(event) => {
                  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
                  event.preventDefault();
                  event.currentTarget.form?.requestSubmit();
                }}
              />
            </Labelled>
            {metric &&
              (metric.topic === startedFrom?.topic ? (
                <MetricHint />
              ) : (
                <Button
                  className="max-w-full self-start py-1"
                  onClick={() => {
                    setTopic(metric.topic);
                    startFrom(metric);
                  }}
                >
                  Start from the definition of “{metric.topic}”
                </Button>
              ))}
            {rules.length > 0 && (
              <Labelled label="Which rule does it correct?">
                <select className="field" value={topic} onChange={(event) => choose(event.target.value)}>
                  <option value="">Tell from what I wrote</option>
                  {rules.map((note) => (
                    <option key={note.id}>{note.topic}</option>
                  ))}
                </select>
              </Labelled>
            )}
            {(adds || (change?.replaced && !startedFrom)) && (
              <label className="flex items-center gap-2 text-sm">
                <input type="checkbox" checked={adds} onChange={(event) => setAdds(event.target.checked)} />
                Add this to the rule, and keep all that it says now
              </label>
            )}
            {!hasModel && !isReader && needsQuery && (
              <Caution>No model is set up to write the new query. To get an answer now, fix the SQL.</Caution>
            )}
          </>
        )}
        <div aria-live="polite" aria-busy={shown?.of !== request} className="flex flex-col gap-3 empty:hidden">
          {request && !shown && <p className="text-sm text-quiet">Checking what this changes…</p>}
          {shown?.amendment?.result && (
            <div className="card">
              <RowsTable
                label="The new rows"
                columns={shown.amendment.result.columns}
                rows={shown.amendment.result.rows.slice(0, 5)}
              />
            </div>
          )}
          {shown?.amendment &&
            (isReader ? (
              <p className="text-sm text-quiet">{shown.amendment.change.note?.text}</p>
            ) : (
              <ChangePreview change={shown.amendment.change} />
            ))}
          <Failure problem={problem ?? shown?.problem} />
        </div>
        <div className="sticky -bottom-5 -m-5 mt-0 flex flex-wrap justify-end gap-2 border-t bg-page px-5 py-3">
          <Button
            look="ghost"
            disabled={busy}
            onClick={() => run(() => api.post("/feedback", verdict).then(() => onApplied()))}
          >
            {isReader ? "Just report it" : "Just stop using this answer"}
          </Button>
          <Button
            type="submit"
            look="primary"
            busy={busy || (isGiven && shown?.of !== request)}
            disabled={!isPreviewed}
          >
            {isReader ? "Send to an editor" : "Apply and answer again"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
