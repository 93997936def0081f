import { ArrowUp, Square } from "lucide-react";
import { useState } from "react";

type Props = {
  session: string;
  isRunning: boolean;
  placeholder: string;
  onSend: (prompt: string) => void;
  onStop: () => void;
};

export function Composer({ session, isRunning, placeholder, onSend, onStop }: Props) {
  const place = `recall-draft/${session}`;
  const [text, setShown] = useState(() => sessionStorage.getItem(place) ?? "");
  function setText(draft: string) {
    setShown(draft);
    sessionStorage.setItem(place, draft);
  }
  const canSend = !isRunning && text.trim() !== "";
  function send() {
    if (!canSend) return;
    onSend(text.trim());
    setText("");
  }
  const Icon = isRunning ? Square : ArrowUp;
  return (
    <div className="flex items-end gap-2 rounded-3xl border bg-page py-2 pr-2 pl-5 shadow-sm focus-within:border-accent">
      <textarea
        id="question"
        aria-label="Your question"
        autoFocus
        rows={1}
        maxLength={2000}
        value={text}
        placeholder={placeholder}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Escape") onStop();
          if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          send();
        }}
        className="field-sizing-content max-h-48 min-w-0 flex-1 resize-none py-1.5 outline-none"
      />
      <button
        aria-label={isRunning ? "Stop" : "Send"}
        disabled={!isRunning && !canSend}
        // The second half of a double click on Send lands on Stop.
        onClick={({ detail }) => (isRunning ? detail < 2 && onStop() : send())}
        className="grid size-9 shrink-0 place-items-center rounded-full bg-ink text-page transition disabled:opacity-25"
      >
        <Icon size={isRunning ? 13 : 18} fill={isRunning ? "currentColor" : "none"} aria-hidden />
      </button>
    </div>
  );
}
