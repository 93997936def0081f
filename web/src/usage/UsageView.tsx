import { GraduationCap } from "lucide-react";
import { useState } from "react";
import { useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import { Chart } from "../pictures/Pictures";
import { Badge, Button, Caution, Failure, Switch } from "../ui/controls";
import { counted } from "../ui/formats";
import { RowsTable } from "../ui/RowsTable";
import { Nothing, Screen } from "../ui/Screen";
import { TeachDialog } from "./TeachDialog";

type Tally = Schemas["Tally"];

const NEEDS = {
  marked_wrong: { tone: "bad", children: "Marked wrong" },
  failed: { tone: "warn", children: "Not answered" },
  frequent: { tone: "plain", children: "Frequent" },
} as const;
const COLUMNS = ["Questions", "Answered", "With no model", "Tokens", "Marked right", "Marked wrong"];

const share = ({ without_model, answered }: Tally) =>
  answered ? `${Math.round((100 * without_model) / answered)}%` : "–";
const tokens = (tally: Tally) => tally.prompt_tokens + tally.completion_tokens;
const cells = (each: Tally) => [
  each.questions,
  each.answered,
  share(each),
  tokens(each),
  each.marked_right,
  each.marked_wrong,
];

const daysChart = (days: Schemas["DayUsage"][]) => ({
  title: { text: "Questions by day", anchor: "start", offset: 14 },
  height: 180,
  data: {
    values: days.flatMap(({ day, questions, answered, without_model }) => [
      { day, how: "With no model", count: without_model },
      { day, how: "With a model", count: answered - without_model },
      { day, how: "Not answered", count: questions - answered },
    ]),
  },
  mark: { type: "bar", tooltip: true },
  encoding: {
    x: { field: "day", type: "ordinal", title: null, axis: { labelAngle: 0, labelOverlap: true } },
    y: { field: "count", type: "quantitative", title: null, axis: { tickMinStep: 1 } },
    color: {
      field: "how",
      title: null,
      scale: { domain: ["With no model", "With a model", "Not answered"], range: ["#009E73", "#0072B2", "#E69F00"] },
    },
  },
  config: { view: { stroke: null } },
});

export default function UsageView() {
  const [days, setDays] = useState<"7" | "30" | "90">("30");
  const { data, problem, reload } = useResource<Schemas["UsageReport"]>(`/usage?days=${days}`, "changes");
  const [lesson, setLesson] = useState<Schemas["Lesson"]>();
  return (
    <Screen
      title="Usage"
      about="What is asked of this server, and what would be most worth teaching it."
      tools={
        <Switch
          label="Period"
          options={{ 7: "7 days", 30: "30 days", 90: "90 days" }}
          value={days}
          onChange={setDays}
        />
      }
    >
      <Failure problem={problem} onRetry={reload} />
      {data && (
        <>
          {data.truncated && <Caution>Only the latest questions are counted. Choose a shorter period.</Caution>}
          <dl className="grid grid-cols-2 gap-2 sm:grid-cols-4">
            {Object.entries({
              Questions: data.total.questions,
              "Answered with no model": share(data.total),
              Tokens: tokens(data.total),
              "Marked wrong": data.total.marked_wrong,
            }).map(([name, value]) => (
              <div key={name} className="card px-4 py-3">
                <dt className="text-sm text-quiet">{name}</dt>
                <dd className="text-2xl font-semibold tabular-nums">{value.toLocaleString()}</dd>
              </div>
            ))}
          </dl>
          <h2 className="font-semibold">Teach next</h2>
          {!data.teach_next.length && (
            <Nothing>Questions that are frequent, fail or are marked wrong will be listed here.</Nothing>
          )}
          <ul aria-label="Teach next" className="card divide-y empty:hidden">
            {data.teach_next.map((each) => (
              <li key={each.question} className="flex flex-wrap items-center gap-2 px-4 py-2 text-sm">
                <span className="grow wrap-anywhere">{each.question}</span>
                <span className="text-quiet">{counted(each.times, "time")}</span>
                <Badge {...NEEDS[each.need]} />
                <Button icon={GraduationCap} onClick={() => setLesson(each)}>
                  Teach
                </Button>
              </li>
            ))}
          </ul>
          {data.days.length > 1 && <Chart spec={daysChart(data.days)} />}
          <Table title="By day" first="Day" rows={data.days.toReversed().map((each) => [each.day, ...cells(each)])} />
          <Table
            title="By person"
            first="Person"
            rows={data.people.map((each) => [[each.person, each.tenant].filter(Boolean).join(" · "), ...cells(each)])}
          />
        </>
      )}
      {lesson && <TeachDialog lesson={lesson} onClose={() => setLesson(undefined)} />}
    </Screen>
  );
}

const Table = ({ title, first, rows }: { title: string; first: string; rows: unknown[][] }) =>
  rows.length > 0 && (
    <>
      <h2 className="font-semibold">{title}</h2>
      <div className="card">
        <RowsTable label={title} columns={[first, ...COLUMNS]} rows={rows} />
      </div>
    </>
  );
