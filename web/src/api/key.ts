import { useSyncExternalStore } from "react";

const NAME = "recall-key";
const listeners = new Set<() => void>();
let isRefused = false;

export const storedKey = () => sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME) ?? "";

const tabs = new BroadcastChannel("recall-sign-out");
tabs.onmessage = () => restartWith("");

/** The page starts again, so that nothing of one person's is left on the screen for the next. */
export function restartWith(key: string, isLasting = false) {
  sessionStorage.clear();
  localStorage.removeItem(NAME);
  if (key) (isLasting ? localStorage : sessionStorage).setItem(NAME, key);
  else location.hash = "";
  location.reload();
}

export function signOut() {
  tabs.postMessage(null);
  restartWith("");
}

/** For the first key, which is made by someone who had needed none. */
export const keepKey = (key: string) => sessionStorage.setItem(NAME, key);

export function noteRefusal() {
  isRefused = true;
  listeners.forEach((notify) => notify());
}

function subscribe(notify: () => void) {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

export const useNeedsSignIn = () => useSyncExternalStore(subscribe, () => isRefused);
