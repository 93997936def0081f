import { useDeferredValue, useState } from "react";
import { withQuery } from "../api/database";
import { useResource } from "../api/hooks";
import type { Schemas } from "../api/types";
import { Badge, Button, Failure } from "../ui/controls";
import { inTime } from "../ui/formats";
import { Nothing } from "../ui/Screen";
import { Sql } from "../ui/Sql";

const PAGE = 50;

export function AuditLog() {
  const [typed, setTyped] = useState("");
  const who = useDeferredValue(typed.trim());
  return (
    <>
      <input
        type="search"
        aria-label="Whose entries"
        placeholder="A key’s name, for only that person’s entries"
        maxLength={200}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        className="field"
      />
      <Page key={who} who={who} />
    </>
  );
}

function Page({ who, before }: { who: string; before?: string }) {
  const { data, problem, reload } = useResource<Schemas["Audit"]>(
    withQuery("/audit", { who, before, limit: String(PAGE) }),
  );
  const [goesOn, setGoesOn] = useState(false);
  if (!data) return <Failure problem={problem} onRetry={reload} />;
  if (!data.entries.length)
    return <Nothing>{before ? "There is nothing earlier." : "Nothing has been recorded."}</Nothing>;
  return (
    <>
      <ol className="card divide-y text-sm">
        {data.entries.map((entry) => (
          <Entry key={entry.id} entry={entry} />
        ))}
      </ol>
      {goesOn ? (
        <Page who={who} before={String(data.entries.at(-1)!.id)} />
      ) : (
        data.entries.length === PAGE && <Button onClick={() => setGoesOn(true)}>Show earlier</Button>
      )}
    </>
  );
}

function Entry({ entry: { at, who, tenant, action, subject, detail } }: { entry: Schemas["AuditEntry"] }) {
  const { question, topic, what, status, code, sql } = detail as Record<string, string> & { sql?: string[] };
  return (
    <li className="flex flex-col gap-1 px-4 py-2 wrap-anywhere">
      <p className="flex flex-wrap items-center gap-x-2">
        <span className="font-medium">{who || "No key"}</span>
        {tenant && <Badge>{tenant}</Badge>}
        <Badge tone={action === "refused" ? "bad" : "plain"}>{action.replaceAll("_", " ")}</Badge>
        <span className="grow text-quiet">{status ?? code}</span>
        <time className="text-xs text-quiet">{inTime(at)}</time>
      </p>
      <p className="empty:hidden">{question ?? topic ?? what ?? (!sql && subject)}</p>
      {sql?.length === 1 && <Sql sql={sql[0]!} />}
      {sql && sql.length > 1 && (
        <details>
          <summary className="w-fit rounded text-quiet underline">{sql.length} queries</summary>
          {sql.map((each, index) => (
            <Sql key={index} sql={each} />
          ))}
        </details>
      )}
    </li>
  );
}
