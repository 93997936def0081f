import { Database, Download, Merge, Pencil, Play, Undo2 } from "lucide-react";
import { use, useState } from "react";
import { api } from "../api/client";
import { Databases } from "../api/database";
import { useAction } from "../api/hooks";
import type { Result, Rows } from "../api/types";
import { Badge, Button, Failure, IconButton } from "../ui/controls";
import { CopyButton } from "../ui/CopyButton";
import { asCsv, download } from "../ui/files";
import { RowsTable } from "../ui/RowsTable";
import { Sql, SqlEditor } from "../ui/Sql";
import { Warnings } from "../ui/Warnings";

type Props = { result: Rows; onEdited: (isEdited: boolean) => void; onKeep?: (sql: string) => void };

/** A query with its rows. It can be edited and run in place, which changes nothing that is remembered. */
export function ResultCard({ result, onEdited, onKeep }: Props) {
  const [draft, setDraft] = useState<string>();
  const [edited, setEdited] = useState<Result>();
  const { busy, problem, run } = useAction();
  const shown = edited ?? result;
  const isJoined = use(Databases).names.length > 1 && result.database === "";
  function show(rows?: Result) {
    setEdited(rows);
    onEdited(rows !== undefined);
  }
  return (
    <div className="card">
      <div className="flex flex-wrap items-center gap-2 border-b py-1 pr-1 pl-3 text-sm">
        {result.title && <span className="min-w-0 truncate font-medium">{result.title}</span>}
        <span className="flex-1 whitespace-nowrap text-quiet">
          {shown.truncated && "The first "}
          {shown.rows.length.toLocaleString()} {shown.rows.length === 1 ? "row" : "rows"}
        </span>
        {shown.database && <Badge icon={Database}>{shown.database}</Badge>}
        {isJoined && <Badge icon={Merge}>Joined</Badge>}
        {edited && <Badge tone="warn">Edited</Badge>}
        <Button look="ghost" icon={Download} onClick={() => download(`${result.title || "rows"}.csv`, asCsv(shown))}>
          CSV
        </Button>
      </div>
      <RowsTable key={shown.sql} label="Rows" columns={shown.columns} rows={shown.rows} formats={shown.formats} />
      <div className="border-t bg-panel p-3">
        {draft === undefined ? (
          <div className="flex items-start gap-1">
            <div className="min-w-0 flex-1">
              <Sql sql={shown.sql} />
            </div>
            <CopyButton label="Copy SQL" text={shown.sql} />
            {!isJoined && <IconButton label="Edit SQL" icon={Pencil} onClick={() => setDraft(shown.sql)} />}
          </div>
        ) : (
          <form
            className="flex flex-col gap-2"
            onSubmit={(event) => {
              event.preventDefault();
              void run(() => api.post<Result>("/query", { sql: draft, database: result.database || null }).then(show));
            }}
          >
            <SqlEditor
              aria-label="SQL"
              autoFocus
              required
              value={draft}
              onChange={(event) => setDraft(event.target.value)}
            />
            <Failure problem={problem} />
            {edited && <Warnings warnings={edited.warnings} />}
            <div className="flex flex-wrap gap-2">
              <Button type="submit" look="primary" icon={Play} busy={busy}>
                Run
              </Button>
              {edited && onKeep && <Button onClick={() => onKeep(edited.sql)}>Keep as the right answer</Button>}
              <Button
                look="ghost"
                icon={Undo2}
                onClick={() => {
                  setDraft(undefined);
                  show(undefined);
                }}
              >
                Discard
              </Button>
            </div>
          </form>
        )}
      </div>
    </div>
  );
}
