import { use } from "react";
import { api } from "../api/client";
import { Databases } from "../api/database";
import { useAction } from "../api/hooks";
import { IsReader } from "../api/role";
import { Button, Failure, Labelled } from "../ui/controls";
import { Dialog } from "../ui/Dialog";

export function NewNoteDialog({ onClose, onSaved }: { onClose: () => void; onSaved: () => void }) {
  const { busy, problem, run } = useAction();
  const kind = use(IsReader) ? "preference" : "rule";
  const database = use(Databases).picked;
  return (
    <Dialog title={`New ${kind}${database ? ` for ${database}` : ""}`} onClose={onClose}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          const fields = Object.fromEntries(new FormData(event.currentTarget));
          void run(() => api.post("/memory", { ...fields, kind, database }).then(onSaved));
        }}
      >
        <Labelled label="Topic">
          <input name="topic" data-autofocus required maxLength={200} placeholder="active customer" className="field" />
        </Labelled>
        <Labelled label="What it says">
          <textarea
            name="text"
            required
            rows={3}
            maxLength={10_000}
            placeholder="A customer is active if they ordered in the last 90 days."
            className="field"
          />
        </Labelled>
        <Failure
          problem={problem?.code === "topic_exists" ? { ...problem, hint: "Open that note to edit it." } : problem}
        />
        <Button type="submit" look="primary" busy={busy} className="self-end">
          Remember
        </Button>
      </form>
    </Dialog>
  );
}
