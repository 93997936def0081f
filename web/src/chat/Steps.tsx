import { Check, ChevronRight, Circle, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Schemas, StatusEvent } from "../api/types";
import { Badge, Spinner } from "../ui/controls";
import { RowsTable } from "../ui/RowsTable";
import { Sql } from "../ui/Sql";
import type { Turn } from "./turn";

type Phase = StatusEvent["phase"];
type Data = {
  route?: string;
  question?: string;
  entities?: string[];
  tables?: string[];
  reasons?: string[];
  notes?: { id: string; kind: string; topic: string; score: number }[];
  values?: { table: string; column: string; value: string }[];
};

const NAMES: Record<Phase, string> = {
  parse_query: "Read the question",
  search_knowledge: "Search knowledge",
  search_learnings: "Search learnings",
  introspect_schema: "Read the schema",
  generate_sql: "Write SQL",
  execute_query: "Run the query",
  format_insight: "Check the answer",
};

const LOOKS: Record<string, string> = {
  describe_tables: "Looking at",
  find_values: "Searching for",
  run_query: "Trying",
  query_metrics: "Compiling",
  explain_change: "Explaining",
  split_metric: "Splitting by",
};
const looking = ({ tool, input }: Schemas["ToolEvent"]) => `${LOOKS[tool] ?? tool} ${input}`;

const timed = (seconds: number) =>
  seconds < 1 ? `${Math.max(1, Math.round(seconds * 1000))} ms` : `${seconds.toFixed(1)} s`;
const total = (events: StatusEvent[]) => events.reduce((sum, event) => sum + (event.duration ?? 0), 0);

export function Steps({ turn }: { turn: Turn }) {
  const statuses = turn.steps.filter((step) => step.type === "status");
  const isRunning = turn.state === "running";
  if (!statuses.length && !isRunning) return null;
  const phases = (Object.keys(NAMES) as Phase[]).filter(
    (phase) => isRunning || statuses.some((event) => event.phase === phase),
  );
  return (
    <details open={isRunning} className="group/steps text-sm">
      <summary className="inline-flex items-center gap-1.5 rounded text-quiet hover:text-ink">
        {isRunning ? (
          <>
            <Spinner /> {statuses.at(-1)?.message ?? "Starting"}
          </>
        ) : (
          `${phases.length} ${phases.length === 1 ? "step" : "steps"} in ${timed(total(statuses))}`
        )}
        <ChevronRight size={14} aria-hidden className="transition group-open/steps:rotate-90" />
      </summary>
      <ol className="card mt-2 divide-y">
        {phases.map((phase) => (
          <StepRow key={phase} phase={phase} events={statuses.filter((event) => event.phase === phase)} turn={turn} />
        ))}
      </ol>
    </details>
  );
}

function StepRow({ phase, events, turn }: { phase: Phase; events: StatusEvent[]; turn: Turn }) {
  const last = events.at(-1);
  const latest = turn.steps.at(-1);
  const doing = phase === "generate_sql" && latest?.type === "tool_call" ? looking(latest) : last?.message;
  const mark =
    last?.state === "finished" ? (
      <Check size={16} aria-label="Done" className="text-good" />
    ) : last?.state === "failed" ? (
      <X size={16} aria-label="Failed" className="text-bad" />
    ) : last && turn.state === "running" ? (
      <Spinner />
    ) : (
      <Circle size={16} aria-label="Not done" className="text-line" />
    );
  return (
    <li>
      <details>
        <summary className="flex items-center gap-2.5 px-3 py-2 -outline-offset-2 hover:bg-panel *:shrink-0">
          {mark}
          <span className="font-medium sm:w-36">{NAMES[phase]}</span>
          <span className="min-w-0 flex-1 shrink! truncate text-quiet">{doing}</span>
          <span className="text-quiet tabular-nums">{total(events) > 0 && timed(total(events))}</span>
        </summary>
        <div className="flex flex-col gap-2 border-t bg-panel px-4 py-3 wrap-anywhere">
          {last ? detail(phase, last.data as Data, turn) || last.message : "It has not begun."}
        </div>
      </details>
    </li>
  );
}

const Tags = ({ label, items = [] }: { label: string; items?: string[] }) =>
  items.length > 0 && (
    <p className="flex flex-wrap items-center gap-1.5">
      <span className="text-quiet">{label}</span>
      {items.map((item, index) => (
        <Badge key={index}>{item}</Badge>
      ))}
    </p>
  );

function detail(phase: Phase, data: Data, turn: Turn): ReactNode {
  switch (phase) {
    case "parse_query":
      return (
        data.route && (
          <>
            <p>{data.question}</p>
            <Tags label="Intent" items={[data.route.replace("_", "-")]} />
            <Tags label="Entities" items={data.entities} />
          </>
        )
      );
    case "search_knowledge":
    case "search_learnings":
      return (
        data.notes?.length &&
        data.notes.map((note) => (
          <p key={note.id} className="flex items-center gap-2">
            <Badge>{note.kind}</Badge>
            <span className="flex-1">{note.topic}</span>
            <span className="text-quiet tabular-nums">{note.score.toFixed(2)}</span>
          </p>
        ))
      );
    case "introspect_schema":
      return (
        data.tables?.length && (
          <>
            <Tags label="Tables" items={data.tables} />
            <Tags label="Values" items={data.values?.map((each) => `${each.table}.${each.column} = ${each.value}`)} />
          </>
        )
      );
    case "generate_sql": {
      const attempts = turn.steps.filter((step) => step.type !== "status");
      return (
        attempts.length &&
        attempts.map((step, index) =>
          step.type === "plan_ready" ? (
            <Sql key={index} sql={step.sql} />
          ) : step.type === "tool_call" ? (
            <p key={index} className="whitespace-pre-wrap text-quiet">
              {looking(step)}
            </p>
          ) : (
            <p key={index} className="text-warn">
              Repair {step.retry}: {step.error}
            </p>
          ),
        )
      );
    }
    case "execute_query":
      return (
        turn.results.length &&
        turn.results.map((result, index) => (
          <div key={index} className="card bg-page">
            <RowsTable label="First rows" columns={result.columns} rows={result.rows.slice(0, 5)} />
          </div>
        ))
      );
    case "format_insight":
      return (
        data.reasons && (
          <>
            <Tags label="Delivered" items={turn.answer?.verification.delivered} />
            <Tags label="Missing" items={turn.answer?.verification.missing} />
            <ul className="list-disc pl-4">
              {data.reasons.map((reason) => (
                <li key={reason}>{reason}</li>
              ))}
            </ul>
          </>
        )
      );
  }
}
