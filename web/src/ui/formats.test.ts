import { expect, test } from "vitest";
import { answerFormatter } from "./formats";

test.each([
  [",.2f", "1234.565", "1,234.57"],
  [",.0f", "9007199254740993", "9,007,199,254,740,993"],
  [",.1f%", 45.2, "45.2%"],
  [",.2f", 0.000123456, "0.000123"],
  ["quarter", "2025-04-01T00:00:00+02:00", "2025-Q2"],
  ["month", "2025-04-01", "2025-04"],
  ["week", "2025-04-07T00:00:00", "2025-04-07"],
  ["week", "2025-14", "2025-14"],
])("%s writes %s as %s", (format, cell, text) => expect(answerFormatter(format)(cell)).toBe(text));
