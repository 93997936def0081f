import { expect, test } from "vitest";
import { changedRows, inBrief, percentChange } from "./comparison";

const table = (...rows: unknown[][]) => ({ columns: ["a", "b"], rows });

test("rows are paired by their first columns, and noise is no change", () => {
  const before = table([2024, 0.1 + 0.2], [2025, "5.50"], [2026, 7], [2027, 1]);
  const after = table([2026, 8], [2025, 5.5], [2024, 0.3], [2028, 1]);
  expect(changedRows(before, after)).toEqual([
    { before: [2026, 7], after: [2026, 8] },
    { before: [2027, 1] },
    { after: [2028, 1] },
  ]);
});

test("a repeated row counts each time, and null is not empty text", () => {
  expect(changedRows(table(["x", 1], ["x", 1]), table(["x", 1]))).toEqual([{ before: ["x", 1] }]);
  expect(changedRows(table(["x", null]), table(["x", ""]))).toHaveLength(1);
});

test("rounding never hides a difference", () => {
  expect(inBrief([154886.19999999943, 152693])).toEqual(["154,886.20", "152,693.00"]);
  expect(inBrief([1.2341, 1.2342])).toEqual(["1.2341", "1.2342"]);
  expect(inBrief([2026, null])).toEqual(["2026", "null"]);
  expect([percentChange(-10, -5), percentChange(0, 5), percentChange(null, 5)]).toEqual(["+50%", "", ""]);
});
