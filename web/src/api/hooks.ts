import { useCallback, useEffect, useState } from "react";
import { type Freshness, useChanges } from "./changes";
import { api, problemOf } from "./client";
import type { Problem } from "./types";

/** What a GET returns. The last reply stays until the next one has come. */
export function useResource<T>(path: string, freshness: Freshness = "never") {
  const [state, setState] = useState<{ data?: T; problem?: Problem; of?: string }>({});
  const [version, setVersion] = useState(0);
  const of = `${path} ${version} ${useChanges(freshness)}`;
  useEffect(() => {
    const request = new AbortController();
    api.get<T>(path, request.signal).then(
      (data) => setState({ data, of }),
      (error) => request.signal.aborted || setState((old) => ({ ...old, problem: problemOf(error), of })),
    );
    return () => request.abort();
  }, [path, of]);
  const reload = useCallback(() => setVersion((old) => old + 1), []);
  return { data: state.data, problem: state.problem, isLoading: state.of !== of, reload };
}

/** Runs what a button asks for, and keeps whether it is running and how it failed. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  async function run(work: () => Promise<unknown>) {
    setBusy(true);
    setProblem(undefined);
    await work().catch((error) => setProblem(problemOf(error)));
    setBusy(false);
  }
  return { busy, problem, run };
}
