import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { IconButton } from "./controls";

type Props = { title: string; onClose: () => void; tools?: ReactNode; full?: boolean; children: ReactNode };

/** The browser's own dialog, which traps the focus, closes on Escape and gives the focus back. */
export function Dialog({ title, onClose, tools, full, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    dialog.current!.showModal();
    dialog.current!.querySelector<HTMLElement>("[data-autofocus]")?.focus();
  }, []);
  // What fills the screen looks like a page, so Back must close it and not leave the page beneath.
  useEffect(() => {
    if (!full) return;
    const close = () => dialog.current?.close();
    history.pushState(heading, "");
    addEventListener("popstate", close);
    return () => {
      removeEventListener("popstate", close);
      if (history.state === heading) history.back();
    };
  }, [full, heading]);
  const size = full
    ? "h-dvh max-h-none w-dvw max-w-none"
    : "m-auto max-h-[90dvh] w-[min(42rem,calc(100vw-1rem))] max-w-none rounded-2xl border shadow-xl";
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onClose={(event) => event.target === dialog.current && onClose()}
      className={`flex-col bg-page open:flex ${size}`}
    >
      <div className="flex items-center gap-1 border-b py-3 pr-3 pl-5">
        <h2 id={heading} className="min-w-0 flex-1 truncate font-semibold">
          {title}
        </h2>
        {tools}
        <IconButton label="Close" icon={X} onClick={() => dialog.current!.close()} />
      </div>
      <div className={full ? "min-h-0 flex-1" : "flex flex-col gap-4 overflow-y-auto p-5 *:shrink-0"}>{children}</div>
    </dialog>
  );
}
