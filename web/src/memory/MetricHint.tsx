export const MetricHint = () => (
  <p className="text-sm text-quiet">
    This starts from the current definition. Change its labelled parts, such as Filters, to restate the numbers: words
    alone cannot be run.
  </p>
);
