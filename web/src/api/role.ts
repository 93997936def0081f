import { createContext } from "react";
import type { Setup } from "./types";

/** These only decide what is offered. The server decides what is allowed. */
export const IsReader = createContext(false);
export const Person = createContext("");

export const isOperator = (setup?: Setup) => setup?.caller.role === "admin" && !setup.caller.tenant;
