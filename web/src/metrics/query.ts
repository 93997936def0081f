import type { Metric } from "../api/types";

export const METRIC_TIME = "metric_time";
export const GRAINS = ["day", "week", "month", "quarter", "year"];

export type Choices = { grain: string; dimensions: string[]; start: string; end: string };
export type MetricQuery = { names: string[]; group_by: string[]; start?: string; end?: string };

export const sharedDimensions = ([first, ...others]: Metric[]) =>
  first?.dimensions.filter((name) => others.every((other) => other.dimensions.includes(name))) ?? [];

/** A choice that one of the metrics does not allow is left out, as it is from the form. */
export function metricQuery(metrics: Metric[], { grain, dimensions, start, end }: Choices): MetricQuery {
  const shared = sharedDimensions(metrics);
  const hasTime = shared.includes(METRIC_TIME);
  return {
    names: metrics.map((metric) => metric.name),
    group_by: [
      ...(hasTime && grain ? [`${METRIC_TIME}__${grain}`] : []),
      ...dimensions.filter((name) => shared.includes(name)),
    ],
    ...(hasTime && start && { start }),
    ...(hasTime && end && { end }),
  };
}
