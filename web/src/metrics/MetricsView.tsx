import { use, useState } from "react";
import { api } from "../api/client";
import { Databases, withQuery } from "../api/database";
import { useAction, useResource } from "../api/hooks";
import type { Note, Result, Schemas } from "../api/types";
import { ResultCard } from "../chat/ResultCard";
import type { Ask } from "../chat/turn";
import { NoteDialog } from "../memory/NoteDialog";
import { Chart } from "../pictures/Pictures";
import { Failure } from "../ui/controls";
import { Screen } from "../ui/Screen";
import { Warnings } from "../ui/Warnings";
import { metricCharts } from "./charts";
import { MetricList } from "./MetricList";
import { NoMetrics } from "./NoMetrics";
import type { MetricQuery } from "./query";
import { QueryForm } from "./QueryForm";

export function MetricsView({ onAsk }: { onAsk: Ask }) {
  const database = use(Databases).picked;
  const listed = useResource<Schemas["Metrics"]>(withQuery("/metrics", { database }));
  const [names, setNames] = useState<string[]>([]);
  const [ran, setRan] = useState<{ query: MetricQuery; result?: Result }>();
  const [corrected, setCorrected] = useState<Note>();
  const [running, opening] = [useAction(), useAction()];
  const metrics = listed.data?.metrics;
  const picked = names.flatMap((name) => metrics?.find((each) => each.name === name && !each.problem) ?? []);
  function run(query: MetricQuery) {
    setRan({ query });
    void running.run(async () => {
      const result = await api.post<Result>("/metrics/query", { ...query, database });
      // Rows that were asked for before a correction may come after those that follow it.
      setRan((last) => (last?.query === query ? { query, result } : last));
    });
  }
  const correct = (name: string) =>
    opening.run(async () => {
      const { notes } = await api.get<Schemas["Notes"]>(withQuery("/memory/history", { topic: name, database }));
      setCorrected(notes.findLast((note) => note.status === "active") ?? notes.at(-1));
    });
  function changed() {
    listed.reload();
    if (ran) run({ ...ran.query });
  }
  return (
    <Screen title="Metrics" about="Numbers that are compiled from their definitions, with no model.">
      <Failure problem={listed.problem ?? opening.problem} />
      {metrics?.length === 0 && <NoMetrics />}
      {metrics && metrics.length > 0 && (
        <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[23rem_minmax(0,1fr)]">
          <MetricList
            metrics={metrics}
            picked={picked.map((each) => each.name)}
            onPick={setNames}
            onCorrect={correct}
          />
          <div className="flex flex-col gap-4">
            <QueryForm metrics={picked} busy={running.busy} onRun={run} />
            <Failure problem={running.problem} />
            {ran?.result && <Outcome query={ran.query} result={ran.result} onAsk={onAsk} />}
          </div>
        </div>
      )}
      {corrected && (
        <NoteDialog note={corrected} startsEditing onClose={() => setCorrected(undefined)} onChanged={changed} />
      )}
    </Screen>
  );
}

function Outcome({ query, result, onAsk }: { query: MetricQuery; result: Result; onAsk: Ask }) {
  const onRun = (sql: string) =>
    onAsk(query.names.join(", "), { edit: { sql, place: 0 }, database: result.database || undefined });
  return (
    <>
      <Warnings warnings={result.warnings} />
      <ResultCard result={{ ...result, title: query.names.join(", ") }} onRun={onRun} />
      {metricCharts(query, result).map((spec, index) => (
        <Chart key={index} spec={spec} />
      ))}
    </>
  );
}
