import { ArrowDown, ArrowUp, ChevronRight, MessageSquare, MoveHorizontal, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Answer, Schemas } from "../api/types";
import { Prose } from "../chat/Prose";
import { ResultCard } from "../chat/ResultCard";
import { Standing } from "../chat/Standing";
import { BeforeAfter } from "../memory/BeforeAfter";
import { Chart, Diagram } from "../pictures/Pictures";
import { Badge, Button, Caution, IconButton } from "../ui/controls";
import { answerFormatter, inTime } from "../ui/formats";
import { ConfirmDialog, TitleDialog } from "../ui/prompts";
import { RowsTable } from "../ui/RowsTable";
import { Warnings } from "../ui/Warnings";

export type TileChange = { title?: string; is_wide?: boolean; place?: number; seen?: boolean };
type Editing = {
  place: number;
  count: number;
  run: (work: () => Promise<unknown>) => void;
  change: (fields: TileChange) => Promise<void>;
  remove: () => Promise<void>;
};
type Props = { tile: Schemas["Tile"]; hasPeriod: boolean; editing?: Editing; onAsk: () => void };

export function TileView({ tile, hasPeriod, editing, onAsk }: Props) {
  const { answer, restated, error } = tile;
  return (
    <section aria-label={tile.title} className={`card flex flex-col gap-3 p-4 ${tile.is_wide ? "lg:col-span-2" : ""}`}>
      <div className="flex flex-wrap items-center gap-x-2">
        <h2 className="grow font-medium wrap-anywhere">{tile.title}</h2>
        {tile.status === "in_review" && <Badge tone="warn">In review</Badge>}
        {tile.status === "failed" && <Badge tone="bad">Failed</Badge>}
        <span className="-mr-2 flex">
          <IconButton label="Ask in a chat" icon={MessageSquare} onClick={onAsk} />
          {editing && <Tools tile={tile} editing={editing} />}
        </span>
      </div>
      {error && <Caution>{`${error.message} ${error.hint}`}</Caution>}
      {answer && tile.status === "in_review" && (
        <>
          <Caution>{answer.text}</Caution>
          <a href="#/memory" className="w-fit text-sm text-accent underline">
            Open the memory
          </a>
        </>
      )}
      {answer && tile.status === "current" && (
        <>
          {hasPeriod && !tile.is_filtered && <Caution>The period does not apply to this tile.</Caution>}
          <Figures answer={answer} />
          {restated && (
            <Restatement
              restated={restated}
              answer={answer}
              onSeen={editing && (() => editing.run(() => editing.change({ seen: true })))}
            />
          )}
          <Warnings warnings={answer.warnings} />
          <details className="group/more">
            <summary className="inline-flex items-center gap-1 rounded text-sm text-quiet">
              <ChevronRight size={14} aria-hidden className="transition group-open/more:rotate-90" />
              Rows, SQL and definitions
            </summary>
            <div className="mt-3 flex flex-col gap-3">
              <Standing answer={{ ...answer, warnings: [] }} />
              {answer.results.map((result, index) => (
                <ResultCard key={index} result={result} />
              ))}
            </div>
          </details>
        </>
      )}
    </section>
  );
}

function Figures({ answer }: { answer: Answer }) {
  const main = answer.results.find((result) => result.sql === answer.sql);
  if (main && answer.results.length === 1 && main.rows.length === 1 && main.columns.length === 1)
    return (
      <p className="text-4xl font-semibold tracking-tight tabular-nums wrap-anywhere">
        {answerFormatter(main.formats[0] ?? "")(main.rows[0]![0]) || "No value"}
      </p>
    );
  return (
    <>
      {answer.charts.map((chart, index) => (
        <Chart key={index} spec={chart} />
      ))}
      {answer.diagrams.map((diagram, index) => (
        <Diagram key={index} source={diagram} />
      ))}
      {main && !answer.charts.length && !answer.diagrams.length && (
        <div className="card">
          <RowsTable label="Its rows" columns={main.columns} rows={main.rows} formats={main.formats} />
        </div>
      )}
      <div className="text-sm *:text-sm">
        <Prose text={answer.text} typed={false} />
      </div>
    </>
  );
}

function Restatement({
  restated,
  answer,
  onSeen,
}: {
  restated: Schemas["Restated"];
  answer: Answer;
  onSeen?: () => void;
}) {
  return (
    <section
      aria-label="Restated"
      className="flex flex-col gap-2 rounded-lg border border-accent p-3 text-sm wrap-anywhere"
    >
      <div className="flex items-center justify-between gap-2">
        <h3 className="font-semibold text-accent">Restated</h3>
        {onSeen && (
          <Button look="ghost" onClick={onSeen}>
            Mark as seen
          </Button>
        )}
      </div>
      {restated.before.map((before, index) => (
        <BeforeAfter key={index} before={before} after={answer.results[index] ?? null} unknown="not known" />
      ))}
      {restated.changes.map((change, index) => (
        <div key={index} className="flex flex-col gap-0.5">
          <p>
            <span className="font-medium">{change.author || "Someone"}</span> changed{" "}
            <span className="font-medium">{change.topic}</span> on {inTime(change.at)}
            {change.reason && `: ${change.reason}`}
          </p>
          <details className="text-quiet">
            <summary className="w-fit rounded underline">What changed</summary>
            {change.was && <p>Before: {change.was}</p>}
            <p>Now: {change.text}</p>
          </details>
        </div>
      ))}
    </section>
  );
}

function Tools({ tile, editing: { place, count, run, change, remove } }: { tile: Schemas["Tile"]; editing: Editing }) {
  const [asking, setAsking] = useState<"rename" | "remove">();
  const close = () => setAsking(undefined);
  const does = (fields: TileChange) => () => run(() => change(fields));
  return (
    <>
      <IconButton label="Move earlier" icon={ArrowUp} disabled={place === 0} onClick={does({ place: place - 1 })} />
      <IconButton
        label="Move later"
        icon={ArrowDown}
        disabled={place === count - 1}
        onClick={does({ place: place + 1 })}
      />
      <IconButton
        label={tile.is_wide ? "Half width" : "Full width"}
        icon={MoveHorizontal}
        className="max-lg:hidden"
        onClick={does({ is_wide: !tile.is_wide })}
      />
      <IconButton label="Rename the tile" icon={Pencil} onClick={() => setAsking("rename")} />
      <IconButton label="Remove the tile" icon={Trash2} onClick={() => setAsking("remove")} />
      {asking === "rename" && (
        <TitleDialog
          title="Rename this tile"
          start={tile.title}
          onSave={(title) => change({ title })}
          onClose={close}
        />
      )}
      {asking === "remove" && (
        <ConfirmDialog title="Remove this tile?" verb="Remove" onConfirm={remove} onClose={close}>
          “{tile.title}” leaves the dashboard. You can ask it and pin it again.
        </ConfirmDialog>
      )}
    </>
  );
}
