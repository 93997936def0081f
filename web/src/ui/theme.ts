import { useSyncExternalStore } from "react";

const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const saved = localStorage.getItem("theme");
if (saved) root.dataset.theme = saved;

const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);

function subscribe(notify: () => void) {
  system.addEventListener("change", notify);
  return () => system.removeEventListener("change", notify);
}

export const useIsDark = () => useSyncExternalStore(subscribe, isDark);

export function toggleTheme() {
  root.dataset.theme = isDark() ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
  system.dispatchEvent(new Event("change"));
}
