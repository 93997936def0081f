import { Play } from "lucide-react";
import { useState } from "react";
import type { Metric } from "../api/types";
import { Button, Labelled } from "../ui/controls";
import { type Choices, GRAINS, METRIC_TIME, type MetricQuery, metricQuery, sharedDimensions } from "./query";

type Props = { metrics: Metric[]; busy: boolean; onRun: (query: MetricQuery) => void };

export function QueryForm({ metrics, busy, onRun }: Props) {
  const [choices, setChoices] = useState<Choices>({ grain: "", dimensions: [], start: "", end: "" });
  const shared = sharedDimensions(metrics);
  const hasTime = shared.includes(METRIC_TIME);
  const offered = shared.filter((name) => name !== METRIC_TIME);
  const chosen = choices.dimensions.filter((name) => offered.includes(name));
  const groupBy = (index: number, name: string) =>
    setChoices({ ...choices, dimensions: chosen.toSpliced(index, 1, ...(name ? [name] : [])) });
  const timed = (key: "grain" | "start" | "end") => ({
    className: "field h-10 min-w-0 disabled:opacity-50",
    disabled: !hasTime,
    value: hasTime ? choices[key] : "",
    onChange: (event: { target: { value: string } }) => setChoices({ ...choices, [key]: event.target.value }),
  });
  return (
    <form
      aria-label="Query"
      className="card flex flex-col gap-3 p-4"
      onSubmit={(event) => {
        event.preventDefault();
        onRun(metricQuery(metrics, choices));
      }}
    >
      <div className="grid grid-cols-2 gap-3">
        <Labelled label="From">
          <input type="date" max={choices.end} {...timed("start")} />
        </Labelled>
        <Labelled label="Through">
          <input type="date" min={choices.start} {...timed("end")} />
        </Labelled>
        <Labelled label="Time grain">
          <select {...timed("grain")}>
            <option value="">Whole period</option>
            {GRAINS.map((grain) => (
              <option key={grain}>{grain}</option>
            ))}
          </select>
        </Labelled>
        {[...chosen, ""].map((name, index) => (
          <Labelled key={index} label={index ? "Then by" : "Group by"}>
            <select
              className="field h-10 disabled:opacity-50"
              disabled={!offered.length}
              value={name}
              onChange={(event) => groupBy(index, event.target.value)}
            >
              <option value="">Nothing</option>
              {offered
                .filter((each) => each === name || !chosen.includes(each))
                .map((each) => (
                  <option key={each}>{each}</option>
                ))}
            </select>
          </Labelled>
        ))}
      </div>
      <div className="flex items-center justify-between gap-3">
        <p className="text-sm text-quiet wrap-anywhere">
          {metrics.map((metric) => metric.name).join(", ") || "Pick one or more metrics."}
          {metrics.length > 0 && !hasTime && ". A period needs a time column in each metric."}
        </p>
        <Button type="submit" look="primary" icon={Play} busy={busy} disabled={!metrics.length}>
          Run
        </Button>
      </div>
    </form>
  );
}
