import type { Rows } from "../api/types";

export function download(name: string, content: Blob | string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(typeof content === "string" ? new Blob([content]) : content);
  link.download = name.replace(/[^\p{L}\p{N}. -]+/gu, "").slice(-100);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

export const cellText = (cell: unknown) =>
  cell === null ? "" : typeof cell === "object" ? JSON.stringify(cell) : String(cell);

/** Exact numbers arrive as text. One with a leading zero is a code. */
export const isNumeric = (cell: unknown) =>
  typeof cell === "number" || (typeof cell === "string" && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(cell));

/** With the mark that tells Excel it is UTF-8. Text that a spreadsheet would run gets an apostrophe in front. */
export function asCsv({ columns, rows }: Pick<Rows, "columns" | "rows">): string {
  const field = (cell: unknown) => {
    const text = cellText(cell);
    const inert = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) && !isNumeric(cell) ? `'${text}` : text;
    return /[",;\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
  };
  return "\ufeff" + [columns, ...rows].map((row) => row.map(field).join(",") + "\r\n").join("");
}
