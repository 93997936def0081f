import { ArrowDown, ArrowUp } from "lucide-react";
import { useState } from "react";
import type { Rows } from "../api/types";
import { Button } from "./controls";
import { cellText, isNumeric } from "./files";
import { answerFormatter, plainFormatter } from "./formats";

const PAGE = 200;
const collator = new Intl.Collator(undefined, { numeric: true });

type Sort = { column: number; direction: 1 | -1 };

function sorted(rows: Rows["rows"], { column, direction }: Sort, numeric: boolean) {
  return rows.toSorted((one, other) => {
    const [a, b] = [one[column], other[column]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return direction * (numeric ? Number(a) - Number(b) : collator.compare(cellText(a), cellText(b)));
  });
}

type Props = Pick<Rows, "columns" | "rows" | "formats"> & { label: string };

export function RowsTable({ columns, rows, formats, label }: Props) {
  const [sort, setSort] = useState<Sort>();
  const [count, setCount] = useState(PAGE);
  const numeric = columns.map(
    (_, column) =>
      rows.some((row) => row[column] !== null) && rows.every((row) => row[column] === null || isNumeric(row[column])),
  );
  const shown = columns.map((_, column) =>
    formats?.[column] ? answerFormatter(formats[column]) : plainFormatter(rows.map((row) => row[column])),
  );
  const ordered = sort ? sorted(rows, sort, numeric[sort.column]!) : rows;
  const Arrow = sort?.direction === 1 ? ArrowUp : ArrowDown;
  return (
    <div tabIndex={0} role="group" aria-label={label} className="max-h-80 overflow-auto -outline-offset-2">
      <table className="w-full text-sm tabular-nums">
        <thead className="sticky top-0 bg-page shadow-[0_1px_var(--color-line)]">
          <tr>
            {columns.map((name, column) => (
              <th
                key={column}
                aria-sort={sort?.column !== column ? undefined : sort.direction === 1 ? "ascending" : "descending"}
              >
                <button
                  onClick={() =>
                    setSort({ column, direction: sort?.column === column && sort.direction === 1 ? -1 : 1 })
                  }
                  className={`flex w-full items-center gap-1 px-3 py-2 font-medium whitespace-nowrap text-quiet -outline-offset-2 hover:text-ink ${numeric[column] ? "flex-row-reverse" : ""}`}
                >
                  {name || "(no name)"}
                  {sort?.column === column && <Arrow size={14} aria-hidden />}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="divide-y">
          {ordered.slice(0, count).map((row, index) => (
            <tr key={index}>
              {row.map((cell, column) => (
                <td
                  key={column}
                  title={cellText(cell).slice(0, 1000)}
                  className={`max-w-80 truncate px-3 py-1.5 ${numeric[column] ? "text-right" : ""}`}
                >
                  {cell === null ? <span className="text-quiet italic">null</span> : shown[column]!(cell)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length === 0 && <p className="p-4 text-center text-sm text-quiet">No rows</p>}
      {rows.length > count && (
        <Button look="ghost" className="m-2" onClick={() => setCount(count + PAGE * 5)}>
          Show more
        </Button>
      )}
    </div>
  );
}
