import "@fontsource-variable/inter";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { watchForChanges } from "./api/changes";
import { App } from "./App";
import "./styles.css";

watchForChanges();
createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
