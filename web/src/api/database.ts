import { createContext } from "react";

/** The names of several databases, and the one that the person has picked, if they have. */
export const Databases = createContext<{ names: string[]; picked?: string }>({ names: [] });

export const withQuery = (path: string, values: Record<string, string | undefined>) =>
  `${path}?${new URLSearchParams(Object.entries(values).filter((entry): entry is [string, string] => Boolean(entry[1])))}`;
