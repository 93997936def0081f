import { useSyncExternalStore } from "react";
import { withQuery } from "./api/database";

function subscribe(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

/** The address after the #, as `/view/id?query`. */
export function useRoute() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [, view = "", id = "", query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(hash) ?? [];
  return { view, id: new URLSearchParams(`id=${id}`).get("id")!, query: new URLSearchParams(query) };
}

export const routeTo = (view: string, id = "", query: Record<string, string | undefined> = {}) =>
  withQuery(`#/${view}${id && "/"}${encodeURIComponent(id)}`, query).replace(/\?$/, "");
