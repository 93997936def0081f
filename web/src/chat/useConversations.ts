import { useCallback, useRef, useState } from "react";
import { api, ask, problemOf } from "../api/client";
import type { Schemas } from "../api/types";
import { advance, type Ask, fromHistory, newTurn, type Turn } from "./turn";

export const sessionPath = (id: string) => `/sessions/${encodeURIComponent(id)}`;

/** Every conversation that this page has shown. An answer carries on while another view is open. */
export function useConversations(onAnswered: () => void, database?: string) {
  const [turns, setTurns] = useState<Record<string, Turn[]>>({});
  const running = useRef(new Map<string, AbortController>());

  const load = useCallback(async (id: string) => {
    const loaded = await api.get<Schemas["History"]>(`${sessionPath(id)}/history`).then(
      ({ history }) => history.map(fromHistory),
      (error): Turn[] =>
        problemOf(error).code === "no_such_session" ? [] : [{ ...newTurn(""), state: "done", error: problemOf(error) }],
    );
    setTurns((all) => ({ [id]: loaded, ...all }));
  }, []);

  /** Finds which of the answers on show a later change to the memory has retired, or brought back. */
  const recheck = useCallback(async (id: string) => {
    const stored = await api.get<Schemas["History"]>(`${sessionPath(id)}/history`).catch(() => null);
    const retired = new Map(
      stored?.history.flatMap(({ answer, retired }) => (answer?.id ? [[answer.id, retired] as const] : [])),
    );
    const marked = (turn: Turn) => ({ ...turn, retired: retired.get(turn.answer?.id ?? "") ?? turn.retired });
    setTurns((all) => (all[id] ? { ...all, [id]: all[id].map(marked) } : all));
  }, []);

  async function send(id: string, prompt: string, { fresh = false, corrects }: Parameters<Ask>[1] = {}) {
    running.current.get(id)?.abort();
    const request = new AbortController();
    running.current.set(id, request);
    const place = turns[id]?.length ?? 0;
    const update = (change: (turn: Turn) => Turn) =>
      setTurns((all) => ({ ...all, [id]: all[id]!.map((turn, index) => (index === place ? change(turn) : turn)) }));
    setTurns((all) => ({ ...all, [id]: [...(all[id] ?? []), { ...newTurn(prompt), corrects }] }));
    try {
      for await (const event of ask({ prompt, session_id: id, fresh, database }, request.signal))
        update((turn) => advance(turn, event));
    } catch (error) {
      update((turn) =>
        turn.answer
          ? turn
          : request.signal.aborted
            ? { ...turn, state: "stopped" }
            : { ...turn, state: "done", error: problemOf(error) },
      );
    }
    onAnswered();
  }

  const stop = (id: string) => running.current.get(id)?.abort();

  function forget(id: string) {
    stop(id);
    setTurns((all) => ({ ...all, [id]: [] }));
  }

  return { turns, load, recheck, send, stop, forget };
}
