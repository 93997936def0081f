import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./controls";

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [isCopied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <IconButton label={isCopied ? "Copied" : label} icon={isCopied ? Check : Copy} onClick={copy} />;
}
