import { ArrowDown, ArrowUp } from "lucide-react";
import { useState } from "react";
import type { Rows } from "../api/types";
import { Button } from "./controls";
import { cellText, isNumeric } from "./files";
import { answerFormatter, plainFormatter } from "./formats";

const PAGE = 200;
const LONG_CELL = 36;
const collator = new Intl.Collator(undefined, { numeric: true });

export type Sort = { column: number; direction: 1 | -1 };

const holdsNumbers = (rows: Rows["rows"], column: number) =>
  rows.some((row) => row[column] !== null) && rows.every((row) => row[column] === null || isNumeric(row[column]));

export function sorted(rows: Rows["rows"], sort?: Sort) {
  if (!sort) return rows;
  const { column, direction } = sort;
  const numeric = holdsNumbers(rows, column);
  return rows.toSorted((one, other) => {
    const [a, b] = [one[column], other[column]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return direction * (numeric ? Number(a) - Number(b) : collator.compare(cellText(a), cellText(b)));
  });
}

type Props = Pick<Rows, "columns" | "rows" | "formats"> & { label: string; onSort?: (sort: Sort) => void };

export function RowsTable({ columns, rows, formats, label, onSort }: Props) {
  const [sort, setSort] = useState<Sort>();
  const [count, setCount] = useState(PAGE);
  const numeric = columns.map((_, column) => holdsNumbers(rows, column));
  const shown = columns.map((_, column) =>
    formats?.[column] ? answerFormatter(formats[column]) : plainFormatter(rows.map((row) => row[column])),
  );
  const ordered = sorted(rows, sort);
  function sortBy(column: number) {
    const next: Sort = { column, direction: sort?.column === column && sort.direction === 1 ? -1 : 1 };
    setSort(next);
    onSort?.(next);
  }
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
                  type="button"
                  onClick={() => sortBy(column)}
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
                  className={`px-3 align-top whitespace-nowrap py-1.5 ${numeric[column] ? "text-right" : ""}`}
                >
                  {cell === null ? (
                    <span className="text-quiet italic">null</span>
                  ) : (
                    <Cell text={shown[column]!(cell)} />
                  )}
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

/** A long one opens when it is pressed. */
function Cell({ text }: { text: string }) {
  const [isOpen, setOpen] = useState(false);
  if (text.length <= LONG_CELL) return text;
  return (
    <button
      type="button"
      aria-expanded={isOpen}
      onClick={() => getSelection()?.isCollapsed && setOpen(!isOpen)}
      className={`block max-w-[min(20rem,70vw)] text-left select-text ${isOpen ? "w-max whitespace-pre-wrap wrap-anywhere" : "truncate"}`}
    >
      {text}
    </button>
  );
}
