import { api } from "../api/client";
import { useResource } from "../api/hooks";
import type { Change, Note, Schemas } from "../api/types";
import { counted } from "../ui/formats";
import { ConfirmDialog } from "../ui/prompts";

type Props = { note: Note; onForgotten: (change: Change) => void; onClose: () => void };

export function ForgetDialog({ note, onForgotten, onClose }: Props) {
  const lineage = useResource<Schemas["Lineage"]>(`/memory/lineage?topic=${note.id}`).data;
  return (
    <ConfirmDialog
      title={`Forget “${note.topic}”?`}
      verb="Forget"
      onConfirm={() => api.post<Change>("/memory/forget", { topic: note.id }).then(onForgotten)}
      onClose={onClose}
    >
      {lineage && lineage.used_by.length + lineage.tiles.length > 0 && (
        <p className="font-medium">
          It is used by {counted(lineage.used_by.length, "note")} and {counted(lineage.tiles.length, "dashboard tile")},
          which may go out of use with it.
        </p>
      )}
      <p>Answers will no longer use it. {note.kind !== "example" && "You can bring it back under Forgotten."}</p>
    </ConfirmDialog>
  );
}
