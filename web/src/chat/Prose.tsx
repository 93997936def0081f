import { useEffect, useState } from "react";

const TYPING_MILLISECONDS = 450;

/** Only **bold** and `code` are read from Markdown, so no text can become a link, an image or HTML. */
function marked(text: string) {
  return text.split(/((?<!\*)\*\*[^*\n]+\*\*(?!\*)|`[^`\n]+`)/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : part.startsWith("`") ? (
      <code key={index} className="rounded bg-raised px-1 text-[0.9em]">
        {part.slice(1, -1)}
      </code>
    ) : (
      <strong key={index}>{part.slice(2, -2)}</strong>
    ),
  );
}

/** The text has been checked whole before it gets here. The typing is only to lead the eye. */
export function Prose({ text, typed }: { text: string; typed: boolean }) {
  const [share, setShare] = useState(typed && !matchMedia("(prefers-reduced-motion)").matches ? 0 : 1);
  useEffect(() => {
    if (share >= 1) return;
    const timer = setTimeout(() => setShare(share + 0.05), TYPING_MILLISECONDS / 20);
    return () => clearTimeout(timer);
  }, [share]);
  const cut = Math.ceil(text.length * share);
  return (
    <p className="leading-7 whitespace-pre-line wrap-anywhere">
      {marked(text.slice(0, cut))}
      <span className="opacity-0">{text.slice(cut)}</span>
    </p>
  );
}
