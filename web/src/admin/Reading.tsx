import { EyeOff } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import type { Schemas } from "../api/types";
import type { Ask } from "../chat/turn";
import { Button, Caution, Failure, Labelled } from "../ui/controls";
import { counted } from "../ui/formats";

type Masks = { mask_columns?: string[]; unmask_columns?: string[] };
export type Candidate = { url?: string; upload?: string; settings: Masks };
type Props = { candidate: Candidate; reading: Schemas["Reading"]; name: string; onAsk: Ask; onDone: () => void };

/** A column's setting is a pattern, in which these would be wildcards. */
const literal = (name: string) => name.replace(/[*?[]/g, "[$&]");

export function Reading({ candidate, reading, name: suggested, onAsk, onDone }: Props) {
  const [name, setName] = useState(suggested);
  /** The columns whose mask the person has turned the other way. */
  const [turned, setTurned] = useState<Record<string, boolean>>({});
  const { busy, problem, run } = useAction();
  const those = (isMasked: boolean) => Object.keys(turned).filter((column) => turned[column] === isMasked);
  const connect = (question?: string) =>
    run(async () => {
      const settings = { mask_columns: those(true), unmask_columns: those(false) };
      await api.post("/connections", { ...candidate, name, settings });
      onDone();
      if (question) onAsk(question, { database: name.trim() });
    });
  return (
    <section aria-label="What was read" className="card flex flex-col gap-4 p-4 text-sm">
      <p>
        <span className="font-semibold">{counted(reading.tables.length + reading.more_tables, "table")} read.</span>{" "}
        <span className="text-quiet">
          A masked column is shown as *** to people and to the model. Press one to change that.
        </span>
      </p>
      {reading.notices.map((notice) => (
        <Caution key={notice}>{notice}</Caution>
      ))}
      {reading.tables.map((table) => (
        <div key={table.name} role="group" aria-label={table.name} className="flex flex-wrap gap-1.5">
          <h2 className="w-full font-medium wrap-anywhere">{table.name}</h2>
          {table.columns.map((column) => {
            const key = `${literal(table.name.replace(/["`]/g, ""))}.${literal(column.name)}`;
            const isMasked = turned[key] ?? column.is_masked;
            return (
              <button
                key={key}
                aria-label={`Mask ${column.name}`}
                aria-pressed={isMasked}
                onClick={() => setTurned({ ...turned, [key]: !isMasked })}
                className="flex min-h-7 items-center gap-1.5 rounded-full border px-2.5 wrap-anywhere hover:bg-raised aria-pressed:border-warn aria-pressed:bg-warn/10"
              >
                {isMasked && <EyeOff size={13} aria-hidden className="shrink-0 text-warn" />}
                {column.name}{" "}
                <span className="text-xs text-quiet">{isMasked ? "masked" : column.type.toLowerCase()}</span>
              </button>
            );
          })}
        </div>
      ))}
      {reading.more_tables > 0 && <p className="text-quiet">And {reading.more_tables.toLocaleString()} more.</p>}
      <form
        className="flex flex-wrap items-end gap-2 *:first:flex-1"
        onSubmit={(event) => {
          event.preventDefault();
          void connect();
        }}
      >
        <Labelled label="Its name">
          <input
            required
            maxLength={64}
            value={name}
            onChange={({ target }) => setName(target.value)}
            className="field"
          />
        </Labelled>
        <Button look="ghost" className="h-10" onClick={onDone}>
          Cancel
        </Button>
        <Button type="submit" look="primary" busy={busy} className="h-10">
          Connect
        </Button>
      </form>
      <Failure problem={problem} />
      {reading.suggestions.length > 0 && <p className="text-quiet">Or connect it and ask:</p>}
      <div className="grid gap-2 empty:hidden sm:grid-cols-2">
        {reading.suggestions.map((text) => (
          <button
            key={text}
            disabled={busy}
            onClick={() => connect(text)}
            className="card px-4 py-3 text-left wrap-anywhere hover:bg-panel"
          >
            {text}
          </button>
        ))}
      </div>
    </section>
  );
}
