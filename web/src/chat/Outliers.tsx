import type { Answer, Rows } from "../api/types";
import { RowsTable } from "../ui/RowsTable";

/** The rows that a finding of outliers lists. One from an earlier release has no columns, and shows nothing. */
export function Outliers({ finding }: { finding: Answer["findings"][number] }) {
  const { columns, rows, formats, count } = finding.values as Partial<Rows> & { count: number };
  if (finding.kind !== "outliers" || !columns || !rows?.length) return null;
  return (
    <div className="card">
      <p className="border-b px-3 py-2 text-sm font-medium">
        {count > rows.length ? `The ${rows.length} farthest of ${count.toLocaleString()} outliers` : "Outliers"}
      </p>
      <RowsTable label="Outliers" columns={columns} rows={rows} formats={formats} />
    </div>
  );
}
