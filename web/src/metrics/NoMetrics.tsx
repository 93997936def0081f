const EXAMPLE = `metrics:
  - name: revenue
    definition: Money from orders that were not cancelled.
    table: orders
    formula: sum(total_amount)
    filters: ["status <> 'cancelled'"]
    time: created_at`;

export const NoMetrics = () => (
  <div className="card flex max-w-2xl flex-col gap-3 p-6 text-sm">
    <h2 className="font-semibold">No metrics yet</h2>
    <p className="text-quiet">
      Define one in <code>knowledge/business/metrics.yaml</code>, and run <code>recall load</code>.
    </p>
    <pre className="rounded-lg bg-panel p-3 font-mono text-[13px] leading-6 whitespace-pre-wrap">{EXAMPLE}</pre>
    <p className="text-quiet">
      With dbt, run <code>recall load</code> on the project's folder to bring in its metrics.
    </p>
  </div>
);
