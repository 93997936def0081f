import { useCallback, useRef, useState } from "react";
import { announceChange, poll } from "../api/changes";
import { api, ask, problemOf } from "../api/client";
import type { Problem, Schemas } from "../api/types";
import { advance, type Ask, fromHistory, newTurn, type Turn } from "./turn";

export const sessionPath = (id: string) => `/sessions/${encodeURIComponent(id)}`;

/** A chat whose first message never reached the server is only on this page. */
function unlessUnstored(error: unknown) {
  if (problemOf(error).code !== "no_such_session") throw error;
}

/** Every conversation that this page has shown. An answer carries on while another view is open. */
export function useConversations(onListChanged: () => void, database?: string) {
  const [turns, setTurns] = useState<Record<string, Turn[]>>({});
  const [failures, setFailures] = useState<Record<string, Problem | undefined>>({});
  const [titles, setTitles] = useState<Record<string, string>>({});
  const running = useRef(new Map<string, AbortController>());

  const load = useCallback(async (id: string) => {
    try {
      const stored = await api.get<Schemas["History"]>(`${sessionPath(id)}/history`).catch(unlessUnstored);
      setTurns((all) => ({ [id]: stored?.history.map(fromHistory) ?? [], ...all }));
    } catch (error) {
      setFailures((all) => ({ ...all, [id]: problemOf(error) }));
    }
  }, []);

  /** Finds which of the answers on show a later change to the memory has retired, or brought back. */
  const recheck = useCallback(async (id: string) => {
    const found = await api.get<Schemas["Retired"]>(`${sessionPath(id)}/retired`).catch(() => null);
    const marked = (turn: Turn) => ({ ...turn, retired: found?.answer_ids.includes(turn.answer?.id ?? "") });
    if (found) setTurns((all) => (all[id] ? { ...all, [id]: all[id].map(marked) } : all));
  }, []);

  async function send(id: string, prompt: string, { corrects, ...options }: Parameters<Ask>[1] = {}) {
    running.current.get(id)?.abort();
    const request = new AbortController();
    running.current.set(id, request);
    const own = { ...newTurn(prompt), corrects, asked: options };
    const update = (change: (turn: Turn) => Turn) =>
      setTurns((all) => ({ ...all, [id]: all[id]!.map((turn) => (turn.key === own.key ? change(turn) : turn)) }));
    setTurns((all) => ({ ...all, [id]: [...(all[id] ?? []).slice(0, options.retry ? -1 : undefined), own] }));
    const question = {
      prompt,
      session_id: id,
      fresh: false,
      retry: false,
      ...options,
      database: options.database ?? database,
    };
    try {
      for await (const event of ask(question, request.signal)) {
        update((turn) => advance(turn, event));
        if (event.type === "memory_changed") announceChange();
      }
    } catch (error) {
      update((turn) =>
        turn.answer
          ? turn
          : request.signal.aborted
            ? { ...turn, state: "stopped" }
            : { ...turn, state: "done", error: problemOf(error) },
      );
    }
    poll();
  }

  const stop = (id: string) => running.current.get(id)?.abort();

  async function rename(id: string, title: string) {
    await api.patch(sessionPath(id), { title }).catch(unlessUnstored);
    setTitles((all) => ({ ...all, [id]: title }));
    onListChanged();
  }

  async function remove(id: string) {
    await api.delete(sessionPath(id)).catch(unlessUnstored);
    stop(id);
    setTurns((all) => ({ ...all, [id]: [] }));
    onListChanged();
  }

  return { turns, failures, titles, load, recheck, send, stop, rename, remove };
}
