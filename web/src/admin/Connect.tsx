import { Upload } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, ApiError, newId, upload } from "../api/client";
import { useAction, useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import type { Ask } from "../chat/turn";
import { Button, Failure, Labelled } from "../ui/controls";
import { inBytes } from "../ui/formats";
import { type Candidate, Reading } from "./Reading";

type Limits = Schemas["Connections"];
type Tested = { candidate: Candidate; reading: Schemas["Reading"]; name: string };

function checkLimits(files: File[], { most_files, most_file_bytes }: Limits) {
  const large = files.find((file) => file.size > most_file_bytes);
  const message = large
    ? `${large.name} is larger than ${inBytes(most_file_bytes)}.`
    : files.length > most_files && `That is more than ${most_files} files.`;
  if (message) throw new ApiError({ code: "bad_file", message, hint: "Start the server with --db and their folder." });
}

const nameFrom = (text: string) => /[\p{L}\p{N}][\p{L}\p{N}_ -]{0,40}/u.exec(text)?.[0].replace(/[ -]+$/, "") ?? "data";

/** Takes files or a URL, and shows what Recall reads in them before anything is connected. */
export default function Connect({ onAsk }: { onAsk: Ask }) {
  const limits = useResource<Limits>("/connections").data;
  const [progress, setProgress] = useState<{ label: string; done?: number; total?: number }>();
  const [tested, setTested] = useState<Tested>();
  const { busy, problem, run } = useAction();
  const uploading = useRef<AbortController>(null);
  useEffect(() => () => uploading.current?.abort(), []);

  async function test(candidate: Candidate, name: string) {
    setProgress({ label: "Reading it" });
    setTested({ candidate, name, reading: await api.post("/connections/test", candidate) });
  }
  async function send(files: File[]) {
    if (limits) checkLimits(files, limits);
    const [batch, total, { signal }] = [
      newId(),
      files.reduce((sum, file) => sum + file.size, 0),
      (uploading.current = new AbortController()),
    ];
    let sent = 0;
    try {
      for (const file of files) {
        const report = (bytes: number) => setProgress({ label: `Uploading ${file.name}`, done: sent + bytes, total });
        report(0);
        await upload(batch, file, report, signal);
        sent += file.size;
      }
    } catch (error) {
      if (signal.aborted) return;
      throw error;
    }
    await test({ upload: batch, settings: {} }, nameFrom(files[0]!.name));
  }
  const take = (files: FileList | null) => !busy && files?.length && run(() => send([...files]));

  if (tested) return <Reading {...tested} onAsk={onAsk} onDone={() => setTested(undefined)} />;
  return (
    <section aria-label="Connect data" className="card flex flex-col gap-4 p-4 text-sm">
      <label
        className="flex cursor-pointer flex-col items-center gap-1 rounded-xl border-2 border-dashed p-6 text-center focus-within:border-accent hover:bg-panel"
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => {
          event.preventDefault();
          void take(event.dataTransfer.files);
        }}
      >
        <Upload aria-hidden className="text-quiet" />
        <span className="font-medium">Drop files here, or choose them</span>
        <span className="text-quiet">
          CSV, Excel, JSON, Parquet, SQLite or DuckDB.
          {limits && ` Up to ${limits.most_files} files, of ${inBytes(limits.most_file_bytes)} each.`}
        </span>
        <input
          type="file"
          multiple
          disabled={busy}
          className="sr-only"
          onChange={({ target }) => {
            void take(target.files);
            target.value = "";
          }}
        />
      </label>
      <form
        className="flex items-end gap-2 *:first:flex-1"
        onSubmit={(event) => {
          event.preventDefault();
          const url = String(new FormData(event.currentTarget).get("url"));
          // Only what follows the host, since a password may come before it.
          const name = /^[^?]*\/([^/?@:]+)(\?|$)/.exec(url)?.[1] ?? "";
          void run(() => test({ url, settings: {} }, nameFrom(name)));
        }}
      >
        <Labelled label="Or paste a database URL">
          <input
            name="url"
            required
            autoComplete="off"
            spellCheck={false}
            placeholder="postgresql://user:password@host/database"
            className="field"
          />
        </Labelled>
        <Button type="submit" disabled={busy} className="h-10">
          Test
        </Button>
      </form>
      {busy && progress && (
        <div className="flex items-end gap-2">
          <label className="flex min-w-0 flex-1 flex-col gap-1 wrap-anywhere">
            {progress.label}
            {progress.total ? `: ${inBytes(progress.done ?? 0)} of ${inBytes(progress.total)}` : "…"}
            <progress max={progress.total || 1} value={progress.done} className="progress" />
          </label>
          {progress.total !== undefined && <Button onClick={() => uploading.current?.abort()}>Cancel</Button>}
        </div>
      )}
      <Failure problem={problem} />
    </section>
  );
}
