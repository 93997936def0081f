import { cellText, isNumeric } from "./files";

const MOST_DECIMALS = 12;

export type Formatter = (cell: unknown) => string;

/** As the answer's sentences write the column. `insight/formats.py` gives the formats, and does the same. */
export function answerFormatter(format: string): Formatter {
  const number = /^,\.(\d+)f(%?)$/.exec(format);
  if (number) {
    const digits = Number(number[1]);
    const fixed = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
    return (cell) => {
      if (!isNumeric(cell)) return cellText(cell);
      const isTiny = Number(cell) !== 0 && Math.abs(Number(cell)) < 10 ** -digits / 2;
      // As text, so that an exact decimal is not first rounded to a float.
      return (
        (isTiny ? String(Number(Number(cell).toPrecision(3))) : fixed.format(String(cell) as `${number}`)) + number[2]
      );
    };
  }
  return (cell) => {
    const day = /^(\d{4})-(\d\d)-\d\d/.exec(cellText(cell));
    if (!day) return cellText(cell);
    if (format === "quarter") return `${day[1]}-Q${Math.ceil(Number(day[2]) / 3)}`;
    return day[0].slice(0, { year: 4, month: 7 }[format]);
  };
}

/** For a column with no format. Fractions line up, without the noise in a float's last digits; the CSV keeps those. */
export function plainFormatter(cells: unknown[]): Formatter {
  const decimals = cells.map((cell) =>
    typeof cell === "number"
      ? (String(Number(cell.toPrecision(Math.abs(cell) < 1e9 ? 13 : 17))).split(".")[1]?.length ?? 0)
      : 0,
  );
  const digits = decimals.reduce((most, each) => Math.max(most, each), 0);
  const hasExponents = cells.some((cell) => typeof cell === "number" && String(cell).includes("e"));
  if (digits === 0 || hasExponents) return cellText;
  const format = new Intl.NumberFormat("en", {
    minimumFractionDigits: 2,
    maximumFractionDigits: Math.max(2, Math.min(digits, MOST_DECIMALS)),
  });
  return (cell) => (typeof cell === "number" ? format.format(cell) : cellText(cell));
}

const BYTE_UNITS = ["bytes", "kB", "MB", "GB", "TB"];

export function inBytes(count: number) {
  const step = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), BYTE_UNITS.length - 1);
  return `${(count / 1000 ** step).toLocaleString("en", { maximumFractionDigits: 1 })} ${BYTE_UNITS[step]}`;
}

export const inTime = (moment: string) =>
  new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const counted = (count: number, noun: string) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
