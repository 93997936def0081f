import type { ReactNode } from "react";
import { useAction } from "../api/hooks";
import { Button, Failure, Labelled } from "./controls";
import { Dialog } from "./Dialog";

type FormProps = {
  title: string;
  verb: string;
  look?: "primary" | "danger";
  onSubmit: (fields: FormData) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
};

/** It closes once `onSubmit` has worked, and shows why if it has not. */
export function FormDialog({ title, verb, look = "primary", onSubmit, onClose, children }: FormProps) {
  const { busy, problem, run } = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          const fields = new FormData(event.currentTarget);
          void run(() => onSubmit(fields).then(onClose));
        }}
      >
        {children}
        <Failure problem={problem} />
        <div className="flex justify-end gap-2">
          <Button look="ghost" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" look={look} busy={busy}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

type TitleProps = { title: string; start: string; onSave: (title: string) => Promise<unknown>; onClose: () => void };

export const TitleDialog = ({ start, onSave, ...rest }: TitleProps) => (
  <FormDialog verb="Save" onSubmit={(fields) => onSave(String(fields.get("title")))} {...rest}>
    <Labelled label="Title">
      <input name="title" data-autofocus required maxLength={200} defaultValue={start} className="field" />
    </Labelled>
  </FormDialog>
);

type ConfirmProps = Omit<FormProps, "onSubmit" | "look"> & { onConfirm: FormProps["onSubmit"] };

export const ConfirmDialog = ({ onConfirm, children, ...rest }: ConfirmProps) => (
  <FormDialog look="danger" onSubmit={onConfirm} {...rest}>
    <div className="flex flex-col gap-3 text-sm wrap-anywhere">{children}</div>
  </FormDialog>
);
