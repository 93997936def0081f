import { useSyncExternalStore } from "react";

const POLL_MILLISECONDS = 30_000;
const tabs = new BroadcastChannel("recall-changes");
const listeners = new Set<() => void>();
const counts = { never: 0, changes: 0, polls: 0 };

/** `changes`: when this browser changes the memory. `polls`: also now and then, since other people do too. */
export type Freshness = keyof typeof counts;

function count(isKnown: boolean) {
  counts.polls++;
  if (isKnown) counts.changes++;
  listeners.forEach((notify) => notify());
}

export function announceChange() {
  count(true);
  tabs.postMessage(null);
}

export function poll() {
  if (!document.hidden) count(false);
}

export function watchForChanges() {
  tabs.onmessage = () => count(true);
  addEventListener("focus", poll);
  addEventListener("hashchange", poll);
  setInterval(poll, POLL_MILLISECONDS);
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export const useChanges = (freshness: Freshness) => useSyncExternalStore(subscribe, () => counts[freshness]);
