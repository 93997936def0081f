import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Result } from "../api/types";
import { Badge, Button } from "../ui/controls";
import { isNumeric } from "../ui/files";
import { RowsTable } from "../ui/RowsTable";
import { changedRows, inBrief, isInSameOrder, isSame, percentChange, type RowChange } from "./comparison";

const FIRST_ROWS = 3;

const isOneValue = (result: Result) => result.rows.length === 1 && result.columns.length === 1;

const rowCount = ({ rows, truncated }: Result) =>
  `${truncated ? "over " : ""}${rows.length} ${rows.length === 1 ? "row" : "rows"}`;

const Moved = ({ from, to }: { from: ReactNode; to: ReactNode }) => (
  <>
    <span className="text-quiet">{from} →</span> <span className="font-semibold">{to}</span>
  </>
);

/** A query's result now and after a change. `unknown` stands in for an `after` that nothing could compute. */
export function BeforeAfter({
  before,
  after,
  unknown,
}: {
  before: Result | null;
  after: Result | null;
  unknown: string;
}) {
  if (!before || !after) {
    const known = before ?? after;
    if (!known) return null;
    const brief = isOneValue(known) ? inBrief(known.rows[0]!)[0] : rowCount(known);
    const line = before ? (
      <>
        {brief} <span className="text-quiet">→ {unknown}</span>
      </>
    ) : (
      <Moved from="not known" to={brief} />
    );
    return isOneValue(known) ? <p className="tabular-nums">{line}</p> : <Folded result={known}>{line}</Folded>;
  }
  if (isOneValue(before) && isOneValue(after)) return <Value before={before.rows[0]![0]} after={after.rows[0]![0]} />;
  if (before.columns.length !== after.columns.length)
    return (
      <div className="w-full">
        <Folded result={before}>Before: {rowCount(before)}</Folded>
        <Folded result={after}>After: {rowCount(after)}, with other columns</Folded>
      </div>
    );
  return <Differences before={before} after={after} />;
}

function Value({ before, after }: { before: unknown; after: unknown }) {
  const [from, to] = inBrief([before, after]);
  const share = isSame(before, after) ? "no change" : percentChange(before, after);
  return (
    <p className="tabular-nums">
      {isSame(before, after) ? from : <Moved from={from} to={to} />} {share && <Badge>{share}</Badge>}
    </p>
  );
}

const Folded = ({ result, children }: { result: Result; children: ReactNode }) => (
  <details className="group/rows min-w-0 open:w-full">
    <summary className="inline-flex items-center gap-1 rounded">
      <span>{children}</span>
      <ChevronRight size={14} aria-hidden className="text-quiet transition group-open/rows:rotate-90" />
    </summary>
    <div className="card mt-1">
      <RowsTable label="Its rows" columns={result.columns} rows={result.rows} />
    </div>
  </details>
);

function Differences({ before, after }: { before: Result; after: Result }) {
  const [isWhole, setWhole] = useState(false);
  const changes = changedRows(before, after);
  const among = before.truncated || after.truncated ? ` among the first ${before.rows.length}` : "";
  if (!changes.length)
    return (
      <p className="text-quiet">
        {isInSameOrder(before, after) ? "No row differs" : "Only the order differs"}
        {among}
      </p>
    );
  const columns = before.columns.map((_, column) => [...before.rows, ...after.rows].map((row) => row[column]));
  const sides = columns.map((cells) =>
    cells.every((cell) => cell === null || isNumeric(cell)) ? "text-right" : "text-left",
  );
  return (
    <>
      <p className="text-quiet">
        {changes.length} {changes.length === 1 ? "row differs" : "rows differ"}
        {among}
      </p>
      <div
        tabIndex={0}
        role="group"
        aria-label="Rows that differ"
        className="max-h-80 w-full overflow-auto rounded-lg bg-panel"
      >
        <table className="w-full text-[13px] whitespace-nowrap tabular-nums">
          <thead>
            <tr>
              {after.columns.map((name, column) => (
                <th key={column} className={`px-2 py-1 font-medium text-quiet ${sides[column]}`}>
                  {name || "(no name)"}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {changes.slice(0, isWhole ? undefined : FIRST_ROWS).map((change, index) => (
              <tr key={index} className="border-t">
                {columns.map((cells, column) => (
                  <td key={column} className={`max-w-72 truncate px-2 py-1 ${sides[column]}`}>
                    <Cell change={change} column={column} cells={cells} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!isWhole && changes.length > FIRST_ROWS && (
        <Button look="ghost" className="min-h-6! text-xs" onClick={() => setWhole(true)}>
          Show all {changes.length}
        </Button>
      )}
    </>
  );
}

function Cell({ change: { before, after }, column, cells }: { change: RowChange; column: number; cells: unknown[] }) {
  const [from, to] = inBrief(
    [before, after].flatMap((row) => (row ? [row[column]] : [])),
    cells,
  );
  if (before && after) return isSame(before[column], after[column]) ? from : <Moved from={from} to={to} />;
  return (
    <>
      {column === 0 && <span className="mr-1.5 text-quiet">{before ? "Gone:" : "New:"}</span>}
      <span className={before ? "text-bad line-through" : "font-semibold text-good"}>{from}</span>
    </>
  );
}
