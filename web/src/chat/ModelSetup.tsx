import { Download, KeyRound } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import type { Setup } from "../api/types";
import { Button, Caution, Failure } from "../ui/controls";

export function ModelSetup({ download, current }: { download: Setup["download"]; current?: string | null }) {
  const [provider, setProvider] = useState("gemini");
  const [key, setKey] = useState("");
  const { busy, problem, run } = useAction();
  const choose = (body: object) => run(() => api.post("/setup", body).then(() => setKey("")));
  return (
    <section aria-label="Set up a model" className="card flex flex-col gap-4 p-4 text-sm">
      <p aria-live="polite">
        <span className="font-semibold">{current ? `${current} is in use.` : "Add a model to ask anything."}</span>{" "}
        <span className="text-quiet">
          {current ? "Another key takes its place." : "Taught questions already work without one."}
        </span>
      </p>
      <div className="grid gap-5 sm:grid-cols-2">
        <form
          className="flex flex-col gap-2"
          onSubmit={(event) => {
            event.preventDefault();
            void choose({ provider, key: key.trim() });
          }}
        >
          <div className="flex gap-2">
            <select
              aria-label="Provider"
              value={provider}
              onChange={(event) => setProvider(event.target.value)}
              className="field w-auto"
            >
              <option value="gemini">Gemini</option>
              <option value="anthropic">Anthropic</option>
              <option value="openai">OpenAI</option>
            </select>
            <input
              aria-label="API key"
              type="password"
              required
              autoComplete="off"
              placeholder="API key"
              value={key}
              onChange={(event) => setKey(event.target.value)}
              className="field min-w-0"
            />
          </div>
          <p className="flex-1 text-quiet">
            The best answers. It is kept until the server stops; put it in .env to keep it.
          </p>
          <Button type="submit" look="primary" icon={KeyRound} busy={busy}>
            Use this key
          </Button>
        </form>
        <div className="flex flex-col gap-2">
          <p className="flex-1 text-quiet">
            <span className="font-medium text-ink">Or stay on this machine.</span> A small model is downloaded once (6.2
            GB, of which 1.9 GB is kept). It needs no key, and is often wrong.
          </p>
          {download && !download.error ? (
            <label className="flex flex-col gap-1">
              {download.label}
              {download.total > 0 && ` ${Math.floor((100 * download.done) / download.total)}%`}
              <progress
                max={download.total || 1}
                value={download.total ? download.done : undefined}
                className="progress"
              />
            </label>
          ) : (
            <Button icon={Download} disabled={busy} onClick={() => choose({ provider: "local" })}>
              Download the local model
            </Button>
          )}
        </div>
      </div>
      {download?.error && <Caution>{download.error}</Caution>}
      <Failure problem={problem} />
    </section>
  );
}
