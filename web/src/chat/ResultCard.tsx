import { Database, Download, Merge, Pencil, Play } from "lucide-react";
import { use, useState } from "react";
import { Databases } from "../api/database";
import type { Rows } from "../api/types";
import { Badge, Button, IconButton } from "../ui/controls";
import { CopyButton } from "../ui/CopyButton";
import { asCsv, download } from "../ui/files";
import { counted } from "../ui/formats";
import { RowsTable, type Sort, sorted } from "../ui/RowsTable";
import { Sql, SqlEditor } from "../ui/Sql";

/** A query with its rows. With `onRun` it can be edited. */
export function ResultCard({ result, onRun }: { result: Rows; onRun?: (sql: string) => void }) {
  const [draft, setDraft] = useState<string>();
  const [sort, setSort] = useState<Sort>();
  const isJoined = use(Databases).names.length > 1 && result.database === "";
  const save = () => download(`${result.title || "rows"}.csv`, asCsv({ ...result, rows: sorted(result.rows, sort) }));
  return (
    <div className="card">
      <div className="flex flex-wrap items-center gap-2 border-b py-1 pr-1 pl-3 text-sm">
        {result.title && <span className="min-w-0 truncate font-medium">{result.title}</span>}
        <span className="flex-1 whitespace-nowrap text-quiet">
          {result.truncated && "The first "}
          {counted(result.rows.length, "row")}
        </span>
        {result.database && <Badge icon={Database}>{result.database}</Badge>}
        {isJoined && <Badge icon={Merge}>Joined</Badge>}
        <Button look="ghost" icon={Download} onClick={save}>
          CSV
        </Button>
      </div>
      <RowsTable label="Rows" columns={result.columns} rows={result.rows} formats={result.formats} onSort={setSort} />
      <div className="border-t bg-panel p-3">
        {draft === undefined ? (
          <div className="flex items-start gap-1">
            <div className="min-w-0 flex-1">
              <Sql sql={result.sql} />
            </div>
            <CopyButton label="Copy SQL" text={result.sql} />
            {onRun && !isJoined && <IconButton label="Edit SQL" icon={Pencil} onClick={() => setDraft(result.sql)} />}
          </div>
        ) : (
          <SqlForm
            start={draft}
            onRun={(sql) => {
              setDraft(undefined);
              onRun?.(sql);
            }}
            onDiscard={() => setDraft(undefined)}
          />
        )}
      </div>
    </div>
  );
}

type FormProps = { start: string; onRun: (sql: string) => void; onDiscard?: () => void };

export const SqlForm = ({ start, onRun, onDiscard }: FormProps) => (
  <form
    className="flex flex-col gap-2"
    onSubmit={(event) => {
      event.preventDefault();
      onRun(String(new FormData(event.currentTarget).get("sql")));
    }}
  >
    <SqlEditor name="sql" aria-label="SQL" autoFocus required defaultValue={start} />
    <div className="flex flex-wrap gap-2">
      <Button type="submit" look="primary" icon={Play}>
        Run
      </Button>
      {onDiscard && (
        <Button look="ghost" onClick={onDiscard}>
          Discard
        </Button>
      )}
    </div>
  </form>
);
