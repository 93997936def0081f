import { createContext } from "react";

/** Only decides what is offered. The server decides what is allowed. */
export const IsReader = createContext(false);
