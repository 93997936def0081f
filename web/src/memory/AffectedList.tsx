import { useState } from "react";
import type { Affected } from "../api/types";
import { Badge, Button } from "../ui/controls";
import { BeforeAfter } from "./BeforeAfter";

const FIRST_ITEMS = 10;
const FATES: Record<string, string> = {
  restated: "Restated at once",
  prose: "Only prose, and cannot be run",
  needs_review: "Out of use until reviewed",
  dropped: "Dropped from the cache",
  active: "Back in use",
  past: "Past answers that used the old version",
};

/** Each number that a change reaches, grouped by what happens to it. */
export function AffectedList({ affected }: { affected: Affected[] }) {
  if (!affected.length) return <p className="font-medium">Nothing else changes</p>;
  return [...new Set([...Object.keys(FATES), ...affected.map((item) => item.status)])].map((status) => (
    <Group key={status} title={FATES[status] ?? "Retired"} items={affected.filter((item) => item.status === status)} />
  ));
}

function Group({ title, items }: { title: string; items: Affected[] }) {
  const [isWhole, setWhole] = useState(false);
  if (!items.length) return null;
  const isOneReason = items.every((item) => item.reason === items[0]!.reason);
  return (
    <section aria-label={title} className="flex flex-col gap-1.5 wrap-anywhere">
      <h3 className="flex items-center gap-2 font-medium">
        {title} <Badge>{items.length}</Badge>
      </h3>
      {isOneReason && <p className="text-xs text-quiet">{items[0]!.reason}</p>}
      <ul className="card divide-y bg-page">
        {items.slice(0, isWhole ? undefined : FIRST_ITEMS).map((item, index) => (
          <li key={index} aria-label={item.topic} className="flex flex-wrap items-baseline gap-x-4 gap-y-1 px-3 py-2">
            <p className="grow">{item.topic}</p>
            <BeforeAfter
              before={item.before}
              after={item.after}
              unknown={item.status === "prose" ? "no number" : "not known"}
            />
            {!isOneReason && <p className="w-full text-xs text-quiet">{item.reason}</p>}
          </li>
        ))}
      </ul>
      {!isWhole && items.length > FIRST_ITEMS && (
        <Button look="ghost" className="self-start" onClick={() => setWhole(true)}>
          Show {items.length - FIRST_ITEMS} more
        </Button>
      )}
    </section>
  );
}
