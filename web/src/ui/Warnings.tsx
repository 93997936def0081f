import { Info } from "lucide-react";
import type { Result } from "../api/types";
import { Caution } from "./controls";

export const Warnings = ({ warnings }: { warnings: Result["warnings"] }) =>
  warnings.map(({ code, message }, index) =>
    code === "metric_notice" || code === "tile_notice" ? (
      <p key={index} className="flex gap-2 rounded-lg bg-panel px-3 py-2 text-sm wrap-anywhere">
        <Info size={16} aria-label="Note" className="mt-0.5 shrink-0 text-quiet" />
        <span>{message}</span>
      </p>
    ) : (
      <Caution key={index}>{message}</Caution>
    ),
  );
