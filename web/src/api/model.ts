import { createContext } from "react";

export const HasModel = createContext(false);
