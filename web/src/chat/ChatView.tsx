import { lazy, Suspense, useEffect, useRef } from "react";
import { isOperator } from "../api/role";
import type { Setup } from "../api/types";
import { Caution } from "../ui/controls";
import { Composer } from "./Composer";
import { ModelSetup } from "./ModelSetup";
import type { Ask, Turn } from "./turn";
import { TurnView } from "./TurnView";

const Connect = lazy(() => import("../admin/Connect"));

type Props = {
  session: string;
  turns: Turn[];
  setup?: Setup;
  onAsk: Ask;
  onStop: () => void;
};

export function ChatView({ session, turns, setup, onAsk, onStop }: Props) {
  const list = useRef<HTMLDivElement>(null);
  // The answer comes first, so the view goes to the start of a turn and not to its end.
  useEffect(() => void list.current?.lastElementChild?.scrollIntoView(), [turns.length]);
  const modelSetup = setup?.can_choose_model && !setup.model && <ModelSetup download={setup.download} />;
  return (
    <>
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto px-4">
        {turns.length ? (
          <div
            ref={list}
            className="mx-auto flex w-full max-w-3xl flex-col gap-10 py-6 *:last:min-h-[calc(100dvh-11rem)]"
          >
            <h1 className="sr-only">Conversation</h1>
            {turns.map((turn, index) => (
              <TurnView
                key={turn.key}
                turn={turn}
                isLast={index === turns.length - 1}
                modelSetup={modelSetup}
                onAsk={onAsk}
              />
            ))}
          </div>
        ) : (
          <div className="m-auto flex w-full max-w-3xl flex-col gap-6 py-6">
            <div className="text-center">
              <h1 className="text-2xl font-semibold tracking-tight sm:text-3xl">What do you want to know?</h1>
              <p className="mt-2 text-quiet">
                Every answer comes with its rows and its SQL. Correct one, and the correction carries through.
              </p>
            </div>
            {setup &&
              !setup.database &&
              (isOperator(setup) ? (
                <Suspense>
                  <Connect onAsk={onAsk} />
                </Suspense>
              ) : (
                <Caution>No database is connected. Ask an admin to connect one.</Caution>
              ))}
            <div className="grid gap-2 sm:grid-cols-2">
              {setup?.suggestions.map((text) => (
                <button
                  key={text}
                  onClick={() => onAsk(text)}
                  className="card px-4 py-3 text-left text-sm transition hover:bg-panel"
                >
                  {text}
                </button>
              ))}
            </div>
            {modelSetup}
          </div>
        )}
      </div>
      <div className="px-4 pb-4">
        <div className="mx-auto max-w-3xl">
          <Composer
            session={session}
            isRunning={turns.at(-1)?.state === "running"}
            placeholder={turns.length ? "Ask a follow-up" : "Ask your data"}
            onSend={onAsk}
            onStop={onStop}
          />
        </div>
      </div>
    </>
  );
}
