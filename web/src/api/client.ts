import { announceChange } from "./changes";
import { noteRefusal, storedKey } from "./key";
import type { Problem, Schemas, StreamEvent } from "./types";

export const API_URL = (import.meta.env.VITE_API_URL ?? "").replace(/\/$/, "");

const UNREACHABLE: Problem = {
  code: "unreachable",
  message: "The server could not be reached.",
  hint: "Check that it is running, and try again.",
};

const CHANGING = /^\/(memory|feedback$|setup|connections(?!\/test$))/;

export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export const problemOf = (error: unknown): Problem => (error instanceof ApiError ? error.problem : UNREACHABLE);

async function send(method: string, path: string, body?: unknown, signal?: AbortSignal, key = storedKey()) {
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(body !== undefined && { "Content-Type": "application/json" }),
  };
  const response = await fetch(`${API_URL}/api/v1${path}`, { method, signal, headers, body: JSON.stringify(body) });
  if (response.status === 401) noteRefusal();
  if (!response.ok) throw new ApiError((await response.json()).error ?? UNREACHABLE);
  if (method !== "GET" && CHANGING.test(path) && !(body as { dry_run?: boolean })?.dry_run) announceChange();
  return response;
}

export const tryKey = (key: string) => send("GET", "/setup", undefined, undefined, key);

export const api = {
  get: async <T>(path: string, signal?: AbortSignal): Promise<T> => (await send("GET", path, undefined, signal)).json(),
  post: async <T>(path: string, body: unknown): Promise<T> => (await send("POST", path, body)).json(),
  patch: (path: string, body: unknown) => send("PATCH", path, body),
  delete: (path: string) => send("DELETE", path),
};

/** Not with fetch, which cannot tell how much has been sent. */
export function upload(batch: string, file: File, onProgress: (bytes: number) => void, signal: AbortSignal) {
  return new Promise<void>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `${API_URL}/api/v1/uploads/${batch}/${encodeURIComponent(file.name)}`);
    if (storedKey()) request.setRequestHeader("Authorization", `Bearer ${storedKey()}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded }) => onProgress(loaded);
    request.onloadend = () =>
      request.status === 200 ? resolve() : reject(new ApiError(request.response?.error ?? UNREACHABLE));
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

// randomUUID is missing where a page is served without HTTPS.
export const newId = () =>
  crypto.getRandomValues(new BigUint64Array(2)).reduce((id, part) => id + part.toString(36), "");

export async function* ask(question: Schemas["Question"], signal: AbortSignal) {
  const response = await send("POST", "/agent/stream", question, signal);
  yield* readEvents(response.body!);
}

/** EventSource cannot POST, so the stream is read here. One that ends early is an error. */
export async function* readEvents(body: ReadableStream<Uint8Array>): AsyncGenerator<StreamEvent> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let pending = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (pending + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    pending = frames.pop()!;
    for (const frame of frames) {
      const [, type, data] = /^event: (.+)\ndata: (.+)/.exec(frame) ?? [];
      if (type === "complete") return;
      if (data) yield { ...JSON.parse(data), type };
    }
  }
  throw new ApiError(UNREACHABLE);
}
