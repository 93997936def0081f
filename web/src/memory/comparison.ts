import type { Rows } from "../api/types";
import { cellText, isNumeric } from "../ui/files";

type Row = Rows["rows"][number];
type Table = Pick<Rows, "columns" | "rows">;

/** A row that changed has both sides. One that went, or came, has one. */
export type RowChange = { before?: Row; after?: Row };

/** A sum of floats ends in noise, and an exact number in zeros. */
function comparable(cell: unknown) {
  if (cell === null) return null;
  if (typeof cell === "number") return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(12)));
  return isNumeric(cell) && String(cell).includes(".") ? String(cell).replace(/\.?0*$/, "") : cellText(cell);
}

export const isSame = (one: unknown, other: unknown) => comparable(one) === comparable(other);

const keyOf = (row: Row, width = row.length) => JSON.stringify(row.slice(0, width).map(comparable));

export const isInSameOrder = (before: Table, after: Table) =>
  before.rows.map((row) => keyOf(row)).join() === after.rows.map((row) => keyOf(row)).join();

/** How many of the first columns it takes to tell the rows apart. */
function keyWidth(before: Table, after: Table) {
  const isUnique = ({ rows }: Table, width: number) =>
    new Set(rows.map((row) => keyOf(row, width))).size === rows.length;
  const width = before.columns.findIndex((_, width) => isUnique(before, width) && isUnique(after, width));
  return width < 0 ? before.columns.length : width;
}

/** The rows that differ, between tables with as many columns. */
export function changedRows(before: Table, after: Table): RowChange[] {
  const width = keyWidth(before, after);
  const unpaired = after.rows.map((row) => ({ key: keyOf(row, width), row }));
  const changes = before.rows.flatMap((row): RowChange[] => {
    const key = keyOf(row, width);
    const at = unpaired.findIndex((other) => other.key === key);
    const partner = at < 0 ? undefined : unpaired.splice(at, 1)[0]!.row;
    return partner && keyOf(partner) === keyOf(row) ? [] : [{ before: row, after: partner }];
  });
  return [...changes, ...unpaired.map(({ row }) => ({ after: row }))];
}

/** Rounded to be scanned, unless that would hide their difference. Whole numbers may be years or ids, and stay. */
export function inBrief(cells: unknown[], column: unknown[] = cells): string[] {
  const exact = cells.map((cell) => comparable(cell) ?? "null");
  if (!column.some((cell) => isNumeric(cell) && !Number.isInteger(Number(cell))))
    return cells.map((cell) => (cell === null ? "null" : cellText(cell)));
  const rounded = cells.map((cell, index) =>
    isNumeric(cell)
      ? Number(cell).toLocaleString(
          "en",
          Math.abs(Number(cell)) < 1
            ? { maximumSignificantDigits: 3 }
            : { minimumFractionDigits: 2, maximumFractionDigits: 2 },
        )
      : exact[index]!,
  );
  return new Set(rounded).size === new Set(exact).size ? rounded : exact;
}

/** Empty where a share would mean nothing, or round to nothing. */
export function percentChange(before: unknown, after: unknown) {
  const share = isNumeric(before) && isNumeric(after) ? (Number(after) - Number(before)) / Math.abs(Number(before)) : 0;
  return Number.isFinite(share) && Math.abs(share) >= 0.0005
    ? share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1, signDisplay: "always" })
    : "";
}
