import { expect, test } from "vitest";
import { readEvents } from "./api/client";
import type { Exchange } from "./api/types";
import { transcript } from "./chat/transcript";
import { advance, newTurn } from "./chat/turn";
import { asCsv } from "./ui/files";

async function eventsOf(text: string) {
  const bytes = new TextEncoder().encode(text);
  const byteByByte = new ReadableStream({
    start: (stream) => (bytes.forEach((byte) => stream.enqueue(Uint8Array.of(byte))), stream.close()),
  });
  const events = [];
  for await (const event of readEvents(byteByByte)) events.push(event);
  return events;
}

test("events are read however the network cuts them", async () => {
  const stream = ': heartbeat\n\nevent: error\ndata: {"message":"Zoë"}\n\n';
  expect(await eventsOf(`${stream}event: complete\ndata: {}\n\n`)).toEqual([{ type: "error", message: "Zoë" }]);
  await expect(eventsOf(stream)).rejects.toThrow("could not be reached");
});

test("rows are shown before the answer has come", () => {
  const turn = advance(newTurn("?"), {
    type: "execution_complete",
    sql: "",
    title: "",
    columns: ["n"],
    rows: [[1]],
    truncated: false,
  });
  expect([turn.state, turn.results[0]?.rows]).toEqual(["running", [[1]]]);
});

test("a CSV has no live formula", () => {
  expect(
    asCsv({
      columns: ["=a", "b"],
      rows: [
        ["=1+1", "-5.50"],
        ['x;=2 "y"', null],
      ],
    }),
  ).toBe(`\ufeff'=a,b\r\n'=1+1,-5.50\r\n"x;=2 ""y""",\r\n`);
});

test("a transcript has no image, link or HTML from the data", () => {
  const result = { sql: "SELECT '```'", columns: ["a|b"], rows: [["![x](http://example.com/x)\n<img>"]] };
  const text = transcript("T", [
    { prompt: "Q", answer: { text: "[a](b)", warnings: [], diagrams: [], results: [result] } } as unknown as Exchange,
  ]);
  expect(text).toContain("| \\!\\[x\\](http://example.com/x) \\<img\\> |");
  expect(text).toContain("````sql");
  expect(text).not.toMatch(/(?<!\\)[[<]/);
});
