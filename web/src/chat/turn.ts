import { newId } from "../api/client";
import type { Answer, ChartSpec, Exchange, Problem, Rows, Schemas, Step, StreamEvent } from "../api/types";

/** A message, and as much of its answer as has come. */
export type Turn = {
  key: string;
  prompt: string;
  state: "running" | "done" | "stopped";
  /** Whether it was asked on this page, rather than loaded from the history. */
  isNew: boolean;
  steps: Step[];
  results: Rows[];
  charts: ChartSpec[];
  diagrams: string[];
  answer?: Answer | null;
  error?: Problem | null;
  /** Whether its answer was marked wrong, or rests on a note that has changed. */
  retired?: boolean;
  /** The results that were called wrong, if this turn follows a correction. */
  corrects?: Rows[];
  /** How it was asked, if that was on this page. */
  asked?: Options;
};

export type Ask = (prompt: string, options?: Options) => void;
type Options = Partial<Pick<Schemas["Question"], "fresh" | "retry" | "edit" | "database">> & { corrects?: Rows[] };

/** A person's own query is tried again as it was. */
export function retryOf(turn: Turn): Options {
  const plan = turn.steps.find((step) => step.type === "plan_ready");
  const edit = plan?.strategy === "edited" ? { sql: plan.sql, place: 0 } : undefined;
  return { edit, ...turn.asked, fresh: true, retry: true };
}

const rowsOf = (results: Rows[]) => JSON.stringify(results.map(({ rows }) => rows));

export const ignoredCorrection = ({ answer, corrects }: Turn) =>
  Boolean(corrects && answer?.origin === "model" && rowsOf(answer.results) === rowsOf(corrects));

export const definitionsUsed = (answer?: Answer | null) =>
  answer?.origin === "metric" ? answer.notes_used.filter((note) => note.kind === "metric") : [];

export const newTurn = (prompt: string): Turn => ({
  key: newId(),
  prompt,
  state: "running",
  isNew: true,
  steps: [],
  results: [],
  charts: [],
  diagrams: [],
});

const answered = (turn: Turn, answer: Answer): Turn => ({
  ...turn,
  answer,
  results: answer.results,
  charts: answer.charts,
  diagrams: answer.diagrams,
});

export function fromHistory({ prompt, steps, answer, error, retired }: Exchange): Turn {
  if (error?.code === "cancelled") return { ...newTurn(prompt), state: "stopped", isNew: false, steps };
  const turn: Turn = { ...newTurn(prompt), state: "done", isNew: false, steps, error, retired };
  return answer ? answered(turn, answer) : turn;
}

export function advance(turn: Turn, event: StreamEvent): Turn {
  switch (event.type) {
    case "status":
    case "tool_call":
    case "plan_ready":
    case "reflection_retry":
      return { ...turn, steps: [...turn.steps, event] };
    case "execution_complete":
      return { ...turn, results: [...turn.results, event] };
    case "artifacts_ready":
      return { ...turn, charts: event.charts, diagrams: event.diagrams };
    case "final_response":
      return { ...answered(turn, event), state: "done" };
    case "error":
      return { ...turn, error: event, state: "done" };
    default:
      return turn;
  }
}
