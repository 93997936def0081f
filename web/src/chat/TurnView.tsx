import {
  BadgeCheck,
  BookOpen,
  Database,
  History,
  Lightbulb,
  RotateCw,
  Sigma,
  Sparkles,
  ThumbsDown,
  ThumbsUp,
} from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { IsReader } from "../api/role";
import type { Answer, Change, Note } from "../api/types";
import { NoteDialog } from "../memory/NoteDialog";
import { Remarks } from "../memory/Remarks";
import { Chart, Diagram } from "../pictures/Pictures";
import { Badge, Button, Caution, Failure } from "../ui/controls";
import { inBytes } from "../ui/formats";
import { Sql } from "../ui/Sql";
import { Warnings } from "../ui/Warnings";
import { Definitions } from "./Definitions";
import { Outliers } from "./Outliers";
import { Prose } from "./Prose";
import { ResultCard } from "./ResultCard";
import { Steps } from "./Steps";
import { type Ask, definitionsUsed, ignoredCorrection, type Turn } from "./turn";
import { WrongDialog } from "./WrongDialog";

type Props = {
  turn: Turn;
  isLast: boolean;
  modelSetup: ReactNode;
  onAsk: Ask;
  onMemoryChanged: () => void;
};

const SENT = "Sent to an editor. Nothing changes until one accepts it.";
const ORIGINS = {
  verified: { tone: "good", icon: BadgeCheck, children: "Verified" },
  metric: { tone: "good", icon: Sigma, children: "Metric" },
  model: { icon: Sparkles, children: "Generated" },
  cache: { icon: History, children: "Generated earlier" },
  schema: { icon: Database, children: "From the schema" },
} as const;

export function TurnView({ turn, isLast, modelSetup, onAsk, onMemoryChanged }: Props) {
  const { answer } = turn;
  const isReader = use(IsReader);
  const [wrong, setWrong] = useState<{ sql?: string }>();
  const [verdict, setVerdict] = useState<string>();
  const [applied, setApplied] = useState<Change>();
  const [isRejected, setRejected] = useState(false);
  const isRetired = isRejected || turn.retired;
  const [isEdited, setEdited] = useState(false);
  const { busy, problem, run } = useAction();
  const written = turn.steps.findLast((step) => step.type === "plan_ready");
  const canJudge = Boolean(answer?.id) && !verdict && !isRetired;
  const findings = answer?.findings.filter((finding) => !answer.text.includes(finding.text)) ?? [];
  function settle(outcome: string) {
    setVerdict(outcome);
    setWrong(undefined);
    onMemoryChanged();
    document.getElementById("question")?.focus();
  }
  const approve = () =>
    run(() =>
      api
        .post("/feedback", { verdict: "right", answer_id: answer!.id })
        .then(() => settle(isReader ? SENT : "Taught. This question now needs no model.")),
    );
  return (
    <article aria-label={turn.prompt} className="flex scroll-mt-4 flex-col gap-3">
      {turn.prompt && (
        <h2 className="mb-2 max-w-[85%] self-end rounded-3xl bg-raised px-5 py-2.5 whitespace-pre-line wrap-anywhere">
          {turn.prompt}
        </h2>
      )}
      <Steps turn={turn} />
      <div aria-live={turn.isNew ? "polite" : undefined} className="flex flex-col gap-3 empty:hidden">
        {answer && (
          <Prose
            text={
              answer.status === "needs_model" && modelSetup
                ? "This question needs a model, since no taught query in use fits it."
                : answer.text
            }
            typed={turn.isNew}
          />
        )}
        {turn.state === "stopped" && <p className="text-quiet">Stopped.</p>}
      </div>
      {answer && <Standing answer={answer} isRetired={isRetired} onMemoryChanged={onMemoryChanged} />}
      {ignoredCorrection(turn) && (
        <Caution>
          Your correction is saved, but the rows are the same as before. If they should differ, the model passed over
          it: fix the SQL.
        </Caution>
      )}
      <Failure problem={turn.error ?? problem} />
      {answer?.status === "needs_model" && isLast && modelSetup}
      {turn.charts.map((chart, index) => (
        <Chart key={index} spec={chart} />
      ))}
      {turn.diagrams.map((diagram, index) => (
        <Diagram key={index} source={diagram} />
      ))}
      {findings.length > 0 && (
        <ul aria-label="Findings" className="flex flex-col gap-1.5 text-sm text-quiet">
          {findings.map(({ text }, index) => (
            <li key={index} className="flex gap-2 wrap-anywhere">
              <Lightbulb size={15} aria-hidden className="mt-0.5 shrink-0" />
              {text}
            </li>
          ))}
        </ul>
      )}
      {answer?.findings.map((finding, index) => (
        <Outliers key={index} finding={finding} />
      ))}
      {turn.results.map((result, index) => (
        <ResultCard
          key={index}
          result={result}
          onEdited={setEdited}
          onKeep={canJudge && turn.results.length === 1 ? (sql) => setWrong({ sql }) : undefined}
        />
      ))}
      {turn.state === "running" && written && !turn.results.length && (
        <div className="card bg-panel p-3">
          <Sql sql={written.sql} />
        </div>
      )}
      {turn.state !== "running" && turn.prompt && (
        <div className="flex flex-wrap items-center gap-2">
          {canJudge && !isEdited && turn.results.length === 1 && (
            <Button icon={ThumbsUp} busy={busy} onClick={approve}>
              This is right
            </Button>
          )}
          {canJudge && (
            <Button icon={ThumbsDown} onClick={() => setWrong({})}>
              This is wrong
            </Button>
          )}
          {verdict && (
            <p role="status" className="text-sm font-medium text-good">
              {verdict}
            </p>
          )}
          {isLast &&
            answer?.suggestions.map((text) => (
              <Button key={text} className="max-w-full py-1 text-left" onClick={() => onAsk(text)}>
                {text}
              </Button>
            ))}
          {isLast && (
            <Button look="ghost" icon={RotateCw} onClick={() => onAsk(turn.prompt, { fresh: true })}>
              Retry
            </Button>
          )}
        </div>
      )}
      <Remarks change={applied} />
      {wrong && answer && (
        <WrongDialog
          answer={answer}
          sql={wrong.sql}
          onClose={() => setWrong(undefined)}
          onApplied={(amendment) => {
            const again = amendment?.question;
            if (isReader) return settle(SENT);
            setRejected(true);
            setApplied(amendment?.change);
            settle(again ? "Corrected. The new answer is below." : "This answer will not be used again.");
            if (again) onAsk(again, { fresh: true, corrects: turn.results });
          }}
        />
      )}
    </article>
  );
}

/** How far the answer can be trusted, and what it rests on. */
function Standing({
  answer,
  isRetired,
  onMemoryChanged,
}: {
  answer: Answer;
  isRetired?: boolean;
  onMemoryChanged: () => void;
}) {
  const [opened, setOpened] = useState<Note>();
  const [band, tone] =
    answer.confidence >= 0.8
      ? (["High", "plain"] as const)
      : answer.confidence >= 0.55
        ? (["Medium", "plain"] as const)
        : (["Low", "warn"] as const);
  const definitions = definitionsUsed(answer);
  const chip =
    "inline-flex min-h-6 max-w-full items-center gap-1 rounded-full border px-2 text-xs text-quiet hover:bg-raised hover:text-ink";
  return (
    <>
      {isRetired && (
        <Caution>This answer no longer stands: it, or a note that it rests on, has been corrected.</Caution>
      )}
      {answer.origin && !isRetired && (
        <div className="flex flex-wrap items-center gap-1.5">
          <span title={answer.matched ?? answer.model ?? undefined} className="flex">
            <Badge {...ORIGINS[answer.origin]} />
          </span>
          {answer.origin === "metric" && answer.model && <Badge icon={Sparkles}>Chosen by the model</Badge>}
          {answer.status === "partial" && <Badge tone="warn">Partial</Badge>}
          <span title={answer.confidence_reasons.join(" ")} className="flex">
            <Badge tone={tone}>{band} confidence</Badge>
          </span>
          {typeof answer.bytes_scanned === "number" && <Badge>{inBytes(answer.bytes_scanned)} scanned</Badge>}
          {answer.notes_used
            .filter((note) => note.kind !== "table" && !definitions.includes(note))
            .map((note) => (
              <button key={note.id} className={chip} onClick={() => setOpened(note)}>
                <BookOpen size={12} aria-hidden className="shrink-0" />
                <span className="max-w-56 truncate">{note.topic}</span> v{note.version}
              </button>
            ))}
          {answer.sources.map(({ title, url }) => (
            <a
              key={url}
              href={/^https?:/.test(url) ? url : undefined}
              target="_blank"
              rel="noreferrer"
              className={chip}
            >
              <span className="truncate">{title}</span>
            </a>
          ))}
        </div>
      )}
      <Warnings warnings={answer.warnings} />
      <Definitions notes={definitions} onOpen={setOpened} />
      {opened && <NoteDialog note={opened} onClose={() => setOpened(undefined)} onChanged={onMemoryChanged} />}
    </>
  );
}
