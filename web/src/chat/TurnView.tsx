import { Lightbulb, Pin, RotateCw, ThumbsDown, ThumbsUp } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/hooks";
import { HasModel } from "../api/model";
import { IsReader } from "../api/role";
import type { Change } from "../api/types";
import { PinDialog } from "../dashboards/PinDialog";
import { Remarks } from "../memory/Remarks";
import { Chart, Diagram } from "../pictures/Pictures";
import { Button, Caution, Failure } from "../ui/controls";
import { Sql } from "../ui/Sql";
import { Outliers } from "./Outliers";
import { Prose } from "./Prose";
import { ResultCard, SqlForm } from "./ResultCard";
import { Standing } from "./Standing";
import { Steps } from "./Steps";
import { type Ask, ignoredCorrection, retryOf, type Turn } from "./turn";
import { WrongDialog } from "./WrongDialog";

type Props = {
  turn: Turn;
  isLast: boolean;
  modelSetup: ReactNode;
  onAsk: Ask;
};

const SENT = "Sent to an editor. Nothing changes until one accepts it.";

export function TurnView({ turn, isLast, modelSetup, onAsk }: Props) {
  const { answer } = turn;
  const isReader = use(IsReader);
  const [wrong, setWrong] = useState(false);
  const [isPinning, setPinning] = useState(false);
  const hasModel = use(HasModel);
  const [verdict, setVerdict] = useState<string>();
  const [applied, setApplied] = useState<Change>();
  const isRetired = turn.retired;
  const { busy, problem, run } = useAction();
  const written = turn.steps.findLast((step) => step.type === "plan_ready");
  const canJudge = Boolean(answer?.id) && !verdict && !isRetired;
  const findings = answer?.findings.filter((finding) => !answer.text.includes(finding.text)) ?? [];
  function settle(outcome: string) {
    setVerdict(outcome);
    setWrong(false);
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
              answer.status === "needs_model" && (modelSetup || hasModel)
                ? hasModel
                  ? "A model is now set up. Press Retry to have it answer."
                  : "This question needs a model, since no taught query in use fits it."
                : answer.text
            }
            typed={turn.isNew}
          />
        )}
        {turn.state === "stopped" && <p className="text-quiet">Stopped.</p>}
      </div>
      {answer && <Standing answer={answer} isRetired={isRetired} />}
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
          onRun={
            answer
              ? (sql) =>
                  onAsk(turn.prompt, {
                    edit: { sql, answer_id: answer.id || null, place: index },
                    database: result.database || undefined,
                  })
              : undefined
          }
        />
      ))}
      {turn.error && isLast && written?.strategy === "edited" && (
        <SqlForm
          start={written.sql}
          onRun={(sql) => onAsk(turn.prompt, { ...retryOf(turn), edit: { place: 0, ...turn.asked?.edit, sql } })}
        />
      )}
      {turn.state === "running" && written && !turn.results.length && (
        <div className="card bg-panel p-3">
          <Sql sql={written.sql} />
        </div>
      )}
      {turn.state !== "running" && turn.prompt && (
        <div className="flex flex-wrap items-center gap-2">
          {canJudge && turn.results.length === 1 && (
            <Button icon={ThumbsUp} busy={busy} onClick={approve}>
              This is right
            </Button>
          )}
          {canJudge && (
            <Button icon={ThumbsDown} onClick={() => setWrong(true)}>
              This is wrong
            </Button>
          )}
          {answer?.id && !isRetired && (
            <Button icon={Pin} onClick={() => setPinning(true)}>
              Pin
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
            <Button look="ghost" icon={RotateCw} onClick={() => onAsk(turn.prompt, retryOf(turn))}>
              Retry
            </Button>
          )}
        </div>
      )}
      <Remarks change={applied} />
      {isPinning && answer && <PinDialog answerId={answer.id} onClose={() => setPinning(false)} />}
      {wrong && answer && (
        <WrongDialog
          answer={answer}
          onClose={() => setWrong(false)}
          onApplied={(amendment) => {
            const again = amendment?.question;
            if (isReader) return settle(SENT);
            setApplied(amendment?.change);
            settle(again ? "Corrected." : "This answer will not be used again.");
            if (again) onAsk(again, { fresh: true, corrects: turn.results });
          }}
        />
      )}
    </article>
  );
}
