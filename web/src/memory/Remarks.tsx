import type { Change } from "../api/types";
import { Caution } from "../ui/controls";
import { CopyButton } from "../ui/CopyButton";

const COLOURS: Record<string, string> = { "+": "text-good", "-": "text-bad", "@": "text-quiet" };

export const ChangeWarnings = ({ change }: { change: Change }) =>
  change.warnings.map((warning, index) => <Caution key={index}>{warning}</Caution>);

export const Patch = ({ change }: { change: Change }) =>
  change.patch && (
    <section aria-label="Patch" className="card bg-page">
      <div className="flex items-center justify-between border-b py-1 pr-1 pl-3 text-sm font-medium">
        Patch for the knowledge file
        <CopyButton label="Copy the patch" text={change.patch} />
      </div>
      <pre className="p-3 font-mono text-xs leading-5 whitespace-pre-wrap wrap-anywhere">
        {change.patch.split(/(?<=\n)/).map((line, index) => (
          <span key={index} className={COLOURS[line.charAt(0)]}>
            {line}
          </span>
        ))}
      </pre>
    </section>
  );

/** What is left to say once a change is made. */
export const Remarks = ({ change }: { change?: Change }) =>
  change && (
    <>
      <ChangeWarnings change={change} />
      <Patch change={change} />
    </>
  );
