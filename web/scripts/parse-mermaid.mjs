// Reads a JSON list of diagrams on standard input, and prints Mermaid's own verdict on each: null, or its error.
import { json } from "node:stream/consumers";
import { JSDOM } from "jsdom";

// Mermaid cleans its labels with the DOM, even when it only parses.
const { window } = new JSDOM("");
Object.assign(globalThis, { window, document: window.document });
const { default: mermaid } = await import("mermaid");

const verdicts = [];
for (const diagram of await json(process.stdin)) {
  verdicts.push(await mermaid.parse(diagram).then(() => null, String));
}
console.log(JSON.stringify(verdicts));
