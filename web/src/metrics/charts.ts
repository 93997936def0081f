import type { ChartSpec, Rows } from "../api/types";
import { cellText } from "../ui/files";
import { METRIC_TIME, type MetricQuery } from "./query";

const MOST_BARS = 30;
// The colours of the server's charts, which people with colour blindness can tell apart.
const COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"];

/** One chart for each metric, since their scales differ. None where the rows would not read as one. */
export function metricCharts({ names, group_by }: MetricQuery, { rows, truncated }: Rows): ChartSpec[] {
  const isTimed = Boolean(group_by[0]?.startsWith(`${METRIC_TIME}__`));
  const hasSeries = group_by.length === 2;
  const fits = isTimed
    ? group_by.length === 1 || (hasSeries && new Set(rows.map((row) => row[1])).size <= COLOURS.length)
    : group_by.length === 1 && rows.length <= MOST_BARS;
  if (!fits || truncated || rows.length < 2) return [];
  const labels = group_by.map((name) => name.replace(`${METRIC_TIME}__`, ""));
  const label = (cell: unknown) => (cell === null ? "null" : cellText(cell));
  const value = { field: "value", type: "quantitative", title: null };
  const format = { year: "%Y", quarter: "%b %Y", month: "%b %Y" }[labels[0]!] ?? "%-d %b %Y";
  const axis = { format, tickCount: labels[0] === "year" ? "year" : Math.min(rows.length - 1, 5) };
  return names.map((name, index) => ({
    title: { text: `${name} by ${labels.join(" and ")}`, anchor: "start", offset: 14 },
    data: {
      values: rows
        .filter((row) => !isTimed || row[0] !== null)
        .map((row) => {
          const cell = row[group_by.length + index];
          return {
            group: label(row[0]),
            // A date alone is read as UTC, whatever the reader's zone.
            ...(isTimed && { day: label(row[0]).slice(0, 10) }),
            ...(hasSeries && { series: label(row[1]) }),
            value: cell === null ? null : Number(cell),
          };
        }),
    },
    mark: isTimed ? { type: "line", point: true } : { type: "bar" },
    ...(isTimed && { height: 220 }),
    encoding: {
      x: isTimed ? { field: "day", type: "temporal", scale: { type: "utc" }, axis, title: null } : value,
      y: isTimed ? value : { field: "group", type: "nominal", sort: "-x", title: null },
      ...(hasSeries && { color: { field: "series", type: "nominal", title: null } }),
      tooltip: [
        { field: "group" },
        ...(hasSeries ? [{ field: "series" }] : []),
        { ...value, title: "value", format: "," },
      ],
    },
    config: { mark: { color: COLOURS[0] }, range: { category: COLOURS }, view: { stroke: null } },
  }));
}
