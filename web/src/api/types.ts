import type { components } from "./openapi";

export type Schemas = components["schemas"];
export type Affected = Schemas["Affected"];
export type Answer = Schemas["Answer"];
export type Change = Schemas["Change"];
export type Exchange = Schemas["Exchange"];
export type Metric = Schemas["Metric"];
export type Note = Schemas["Note"];
export type Problem = Schemas["Problem"];
export type Result = Schemas["Result"];
export type Session = Schemas["Session"];
export type Setup = Schemas["Setup"];
export type Table = Schemas["Table"];
export type Step = Exchange["steps"][number];
export type StatusEvent = Schemas["StatusEvent"];
export type ChartSpec = Answer["charts"][number];
export type Rows = Pick<Result, "sql" | "title" | "columns" | "rows" | "truncated"> &
  Partial<Pick<Result, "formats" | "database">>;

export type StreamEvent =
  | Step
  | ({ type: "execution_complete" } & Rows)
  | { type: "artifacts_ready"; charts: ChartSpec[]; diagrams: string[] }
  | ({ type: "final_response" } & Answer)
  | ({ type: "error" } & Problem)
  | { type: "memory_changed" | "complete" };
