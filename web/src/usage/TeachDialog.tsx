import { Play } from "lucide-react";
import { use, useState } from "react";
import { api } from "../api/client";
import { Databases } from "../api/database";
import { useAction } from "../api/hooks";
import type { Result, Schemas } from "../api/types";
import { Button, Caution, Failure, Labelled } from "../ui/controls";
import { FormDialog } from "../ui/prompts";
import { RowsTable } from "../ui/RowsTable";
import { SqlEditor } from "../ui/Sql";
import { Warnings } from "../ui/Warnings";

export function TeachDialog({ lesson, onClose }: { lesson: Schemas["Lesson"]; onClose: () => void }) {
  const [sql, setSql] = useState(lesson.sql);
  const [result, setResult] = useState<Result>();
  const { busy, problem, run } = useAction();
  const database = use(Databases).picked;
  return (
    <FormDialog
      title="Teach this question"
      verb="Teach"
      onSubmit={(fields) => api.post("/memory/teach", { question: fields.get("question"), sql, database })}
      onClose={onClose}
    >
      <Labelled label="Question">
        <input name="question" required maxLength={2000} defaultValue={lesson.question} className="field" />
      </Labelled>
      <Labelled label="The right query">
        <SqlEditor data-autofocus required value={sql} onChange={({ target }) => setSql(target.value)} />
      </Labelled>
      {lesson.need === "marked_wrong" && sql === lesson.sql && (
        <Caution>This is the query that was marked wrong.</Caution>
      )}
      <Button
        icon={Play}
        busy={busy}
        disabled={!sql}
        className="self-start"
        onClick={() => run(() => api.post<Result>("/query", { sql, database }).then(setResult))}
      >
        Show its rows
      </Button>
      <Failure problem={problem} />
      {result?.sql === sql.trim() && (
        <>
          <Warnings warnings={result.warnings} />
          <div className="card">
            <RowsTable label="Its rows" columns={result.columns} rows={result.rows} />
          </div>
        </>
      )}
    </FormDialog>
  );
}
