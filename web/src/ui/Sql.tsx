import type { ComponentProps } from "react";

const KEYWORDS =
  "select from where group by order having limit offset join left right full inner outer cross on using as and or not in is null case when then else end with union all distinct over partition filter between like exists asc desc cast interval";
const TOKEN = new RegExp(
  `(--.*)|('(?:[^']|'')*'|\\b\\d+(?:\\.\\d+)?\\b)|"[^"]*"|\\b(${KEYWORDS.replaceAll(" ", "|")})\\b|\\w+|[^]`,
  "gi",
);

export function Sql({ sql }: { sql: string }) {
  return (
    <code className="block font-mono text-[13px] leading-6 whitespace-pre-wrap wrap-anywhere">
      {Array.from(sql.matchAll(TOKEN), ([text, comment, value, keyword], index) => {
        const colour = comment ? "text-quiet" : value ? "text-good" : keyword ? "text-accent" : "";
        return colour ? (
          <span key={index} className={colour}>
            {text}
          </span>
        ) : (
          text
        );
      })}
    </code>
  );
}

/** Ctrl-Enter submits its form. */
export const SqlEditor = (props: ComponentProps<"textarea">) => (
  <textarea
    spellCheck={false}
    maxLength={100_000}
    rows={7}
    {...props}
    className="field font-mono leading-6"
    onKeyDown={(event) =>
      event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.form?.requestSubmit()
    }
  />
);
