import { Pencil } from "lucide-react";
import { use, useState } from "react";
import { IsReader } from "../api/role";
import type { Metric } from "../api/types";
import { Badge, IconButton } from "../ui/controls";

const MOST_WITHOUT_SEARCH = 8;

type Props = {
  metrics: Metric[];
  picked: string[];
  onPick: (names: string[]) => void;
  onCorrect: (name: string) => void;
};

export function MetricList({ metrics, picked, onPick, onCorrect }: Props) {
  const [words, setWords] = useState("");
  const isReader = use(IsReader);
  const found = metrics.filter(({ name, definition }) =>
    `${name} ${definition}`.toLowerCase().includes(words.trim().toLowerCase()),
  );
  return (
    <div className="flex flex-col gap-2">
      {(metrics.length > MOST_WITHOUT_SEARCH || words) && (
        <input
          type="search"
          aria-label="Find a metric"
          placeholder="Find a metric"
          value={words}
          onChange={(event) => setWords(event.target.value)}
          className="field"
        />
      )}
      <ul aria-label="Metrics" className="card max-h-80 divide-y overflow-y-auto text-sm xl:max-h-[80vh]">
        {found.map(({ name, definition, version, problem, database }) => (
          <li
            key={`${database}/${name}`}
            className="flex items-start gap-1 py-2 pr-1 pl-3 wrap-anywhere has-checked:bg-panel"
          >
            <label className="flex min-w-0 flex-1 gap-2.5 py-1 has-enabled:cursor-pointer">
              <input
                type="checkbox"
                aria-label={name}
                disabled={problem !== ""}
                checked={picked.includes(name)}
                onChange={({ target }) =>
                  onPick(target.checked ? [...picked, name] : picked.filter((other) => other !== name))
                }
                className="mt-0.5 size-4 shrink-0"
              />
              <span className="flex flex-col gap-1">
                <span className="flex flex-wrap items-center gap-2 font-medium">
                  {name} <Badge>v{version}</Badge>
                  {database && <Badge>{database}</Badge>}
                  {problem && <Badge tone="warn">Only prose</Badge>}
                </span>
                <span className="text-quiet">{definition}</span>
                {problem && <span className="text-warn">{problem}</span>}
              </span>
            </label>
            {!isReader && <IconButton label={`Correct ${name}`} icon={Pencil} onClick={() => onCorrect(name)} />}
          </li>
        ))}
        {!found.length && <li className="p-4 text-center text-quiet">No metric matches.</li>}
      </ul>
    </div>
  );
}
