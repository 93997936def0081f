import type { Exchange, Result } from "../api/types";
import { cellText } from "../ui/files";
import { definitionsUsed } from "./turn";

/** So that a value cannot become a link, an image or HTML wherever the file is opened. */
const literal = (text: string) => text.replace(/[\\`*_[\]<>|#!&~]/g, "\\$&");

function fenced(language: string, code: string) {
  const fence = "`".repeat(Math.max(2, ...Array.from(code.matchAll(/`+/g), ([run]) => run.length)) + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

function table({ columns, rows, truncated }: Result) {
  const line = (cells: unknown[]) =>
    `| ${cells.map((cell) => literal(cellText(cell)).replace(/\s+/g, " ")).join(" | ")} |`;
  return [
    line(columns),
    line(columns.map(() => "---")),
    ...rows.map(line),
    ...(truncated ? ["", "Only the first rows."] : []),
  ].join("\n");
}

export function transcript(title: string, history: Exchange[]): string {
  const sections = history.flatMap(({ prompt, answer, error }) => [
    `## ${literal(prompt).replace(/\s+/g, " ")}`,
    literal(answer?.text ?? error?.message ?? ""),
    ...definitionsUsed(answer).map((note) => literal(`${note.topic} v${note.version}: ${note.text}`)),
    ...(answer?.warnings.map((warning) => `Warning: ${literal(warning.message)}`) ?? []),
    ...(answer?.diagrams.map((diagram) => fenced("mermaid", diagram)) ?? []),
    ...(answer?.results.flatMap((result) => [fenced("sql", result.sql), table(result)]) ?? []),
  ]);
  return [`# ${literal(title)}`, ...sections].join("\n\n") + "\n";
}
