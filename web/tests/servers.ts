import { test as base, expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

/** Stands where a provider and the hub would. A reply of null is never sent. */
export type Model = { replies: (string | null)[]; abandoned: number };

export const RECALL = join(import.meta.dirname, "../../.venv/bin/recall");

const listen = async (server: Server) => (
  await once(server.listen(0, "127.0.0.1"), "listening"),
  (server.address() as AddressInfo).port
);

function provider(model: Model) {
  return createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const { messages } = (await json(request)) as { messages: { content: string }[] };
    const content = messages[0]!.content.startsWith("You write") ? model.replies.shift() : "Here it is.";
    if (content === null) return response.on("close", () => model.abandoned++);
    const choices = [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }];
    response
      .writeHead(200, { "Content-Type": "application/json" })
      .end(JSON.stringify({ id: "1", object: "chat.completion", created: 1, model: "m", choices }));
  });
}

/** Each test gets a real server on the sample shop, with an empty memory, and fails on any error in the console. */
export const test = base.extend<{
  model: Model;
  command: string[];
  flags: string[];
  files: Record<string, string>;
  folder: string;
}>({
  command: [["demo", "--no-open"], { option: true }],
  flags: [["--model", "openai:scripted"], { option: true }],
  files: [{}, { option: true }],
  // eslint-disable-next-line no-empty-pattern
  model: ({}, provide) => provide({ replies: [], abandoned: 0 }),
  // eslint-disable-next-line no-empty-pattern
  folder: ({}, provide) => provide(mkdtempSync(join(tmpdir(), "recall-"))),
  baseURL: async ({ model, command, flags, files, folder }, provide) => {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const [outside, probe] = [provider(model), createServer()];
    const [url, port] = [`http://127.0.0.1:${await listen(outside)}`, await listen(probe)];
    await once(probe.close(), "close");
    const env = {
      PATH: process.env.PATH,
      USER: "ada",
      LOG_LEVEL: "warning",
      OPENAI_BASE_URL: `${url}/v1`,
      HF_ENDPOINT: url,
      RECALL_HOME: folder,
      RECALL_CACHE_DIR: folder,
      RECALL_EMBEDDER: "none",
    };
    const server = spawn(RECALL, [...command, "--port", String(port), ...flags], {
      cwd: folder,
      env,
      stdio: ["ignore", "pipe", "inherit"],
    });
    await once(server.stdout, "data");
    await provide(`http://127.0.0.1:${port}`);
    outside.close().closeAllConnections();
    server.kill();
    await once(server, "exit");
    rmSync(folder, { recursive: true });
  },
  page: async ({ page, baseURL }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) =>
        message.type() === "error" && !message.text().startsWith("Failed to load") && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => /^http/.test(request.url()) && !request.url().startsWith(baseURL!) && faults.push(request.url()),
    );
    await page.goto("/");
    await provide(page);
    expect(faults).toEqual([]);
  },
});
