import { Sparkles } from "lucide-react";
import { use, useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { HasModel } from "../api/model";
import type { Change } from "../api/types";
import { Button, Failure } from "../ui/controls";
import { ChangePreview } from "./ChangePreview";

const unwritten = (change: Change) => change.affected.filter((item) => item.kind === "query" && !item.after);

/** A correction's preview, which the model completes only when it is asked to. */
export function ModelRewrites({ change, correction }: { change: Change; correction: object }) {
  const [completed, setCompleted] = useState<Change>();
  const { busy, problem, run } = useAction();
  const missing = unwritten(change).length;
  const mayAsk = use(HasModel) && missing > 0 && !completed;
  const ask = () =>
    run(() =>
      api.post<Change>("/memory/correct", { ...correction, dry_run: true, ask_model: true }).then(setCompleted),
    );
  return (
    <ChangePreview change={completed ?? change}>
      {mayAsk && (
        <div className="flex flex-wrap items-center justify-between gap-2">
          <p className="text-quiet">
            {missing} {missing === 1 ? "query has" : "queries have"} no new number yet.
          </p>
          <Button icon={Sparkles} busy={busy} onClick={ask}>
            Ask the model for the rest
          </Button>
        </div>
      )}
      {completed && (
        <p role="status" className="text-quiet">
          The model rewrote {missing - unwritten(completed).length} of {missing}. Its numbers are unchecked, and its
          queries are not saved.
        </p>
      )}
      <Failure problem={problem} />
    </ChangePreview>
  );
}
