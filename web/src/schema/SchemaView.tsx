import { KeyRound, Network, Table2 } from "lucide-react";
import { use, useState } from "react";
import { Databases, withQuery } from "../api/database";
import { useResource } from "../api/hooks";
import type { Schemas, Table } from "../api/types";
import type { Ask } from "../chat/turn";
import { Diagram } from "../pictures/Pictures";
import { routeTo, useRoute } from "../route";
import { counted } from "../ui/formats";
import { Screen } from "../ui/Screen";
import { Button, Caution, Failure, Switch } from "../ui/controls";

const MOST_LISTED = 300;
const MOST_NOTICES = 8;
const ENTRY =
  "flex w-full items-center gap-2 px-3 py-2 text-left text-sm -outline-offset-2 hover:bg-panel aria-pressed:bg-raised aria-pressed:font-medium";

export function SchemaView({ onAsk }: { onAsk: Ask }) {
  const { names, picked } = use(Databases);
  const { id: name, query } = useRoute();
  const database = picked ?? query.get("database") ?? names[0];
  const setName = (table: string) => location.assign(routeTo("schema", table, { database }));
  const schema = useResource<Schemas["Schema"]>(withQuery("/schema", { database }));
  const [words, setWords] = useState("");
  const diagram = useResource<Schemas["Diagram"]>(withQuery("/schema/diagram", { table: name, database }));
  const tables = schema.data?.tables ?? [];
  const has = (text: string) => text.toLowerCase().includes(words.trim().toLowerCase());
  const found = tables.filter((table) => has(table.sql_name) || table.columns.some((column) => has(column.name)));
  const chosen = tables.find((table) => table.sql_name === name);
  return (
    <Screen title="Schema" about={schema.data && `${counted(tables.length, "table")}, as they are now.`}>
      {!picked && database && names.length > 1 && (
        <Switch
          label="Database"
          options={Object.fromEntries(names.map((each) => [each, each]))}
          value={database}
          onChange={(each) => location.assign(routeTo("schema", "", { database: each }))}
        />
      )}
      <Failure problem={schema.problem} onRetry={schema.reload} />
      {!chosen &&
        !schema.problem &&
        [...new Set(tables.flatMap((table) => table.notices))]
          .slice(0, MOST_NOTICES)
          .map((notice) => <Caution key={notice}>{notice}</Caution>)}
      {schema.data && !schema.problem && (
        <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[15rem_minmax(0,1fr)]">
          <div className="flex flex-col gap-2">
            <input
              type="search"
              aria-label="Find a table or column"
              placeholder="Find a table or column"
              value={words}
              onChange={(event) => setWords(event.target.value)}
              className="field"
            />
            <div className="card max-h-56 divide-y overflow-y-auto lg:max-h-[70vh]">
              <button aria-pressed={!chosen} onClick={() => setName("")} className={ENTRY}>
                <Network size={15} aria-hidden className="text-quiet" />
                Overview
              </button>
              {found.slice(0, MOST_LISTED).map((table) => (
                <button
                  key={table.sql_name}
                  aria-pressed={table === chosen}
                  onClick={() => setName(table.sql_name)}
                  className={ENTRY}
                >
                  <Table2 size={15} aria-hidden className="shrink-0 text-quiet" />
                  <span className="truncate">{table.sql_name}</span>
                </button>
              ))}
              {found.length > MOST_LISTED && (
                <p className="px-3 py-2 text-sm text-quiet">{found.length - MOST_LISTED} more. Search to find them.</p>
              )}
            </div>
          </div>
          <div className="flex flex-col gap-4">
            {chosen && <Columns table={chosen} onOpen={setName} onAsk={(prompt) => onAsk(prompt, { database })} />}
            {diagram.data && (
              <>
                <Diagram source={diagram.data.mermaid} />
                <p className="text-sm text-quiet">{diagram.data.text}</p>
              </>
            )}
          </div>
        </div>
      )}
    </Screen>
  );
}

function Columns({
  table,
  onOpen,
  onAsk,
}: {
  table: Table;
  onOpen: (name: string) => void;
  onAsk: (prompt: string) => void;
}) {
  return (
    <>
      {table.notices.map((notice) => (
        <Caution key={notice}>{notice}</Caution>
      ))}
      <section aria-label={table.sql_name} className="card text-sm">
        <div className="flex flex-wrap items-center gap-2 border-b py-2 pr-2 pl-4">
          <h2 className="font-semibold wrap-anywhere">{table.sql_name}</h2>
          <span className="flex-1 text-quiet">{table.comment || table.kind}</span>
          <Button onClick={() => onAsk(`Explain the ${table.sql_name} table`)}>Explain</Button>
        </div>
        <ul className="divide-y">
          {table.columns.map((column) => (
            <li key={column.name} className="grid grid-cols-2 gap-x-3 px-4 py-2 wrap-anywhere sm:grid-cols-3">
              <span className="flex items-center gap-1.5 font-medium">
                {column.name}
                {table.primary_key.includes(column.name) && (
                  <KeyRound size={13} aria-label="Primary key" className="text-warn" />
                )}
              </span>
              <span className="font-mono text-xs leading-5 text-quiet">{column.type.toLowerCase()}</span>
              <span className="col-span-2 text-quiet sm:col-span-1">
                {table.foreign_keys
                  .filter((key) => key.columns.includes(column.name))
                  .map((key) => (
                    <button
                      key={key.table}
                      onClick={() => onOpen(key.table)}
                      className="mr-2 text-accent hover:underline"
                    >
                      → {key.table}
                      {key.is_inferred && " (inferred)"}
                    </button>
                  ))}
                {column.comment || column.choices.join(", ")}
              </span>
            </li>
          ))}
        </ul>
      </section>
    </>
  );
}
