import { useEffect, useRef, useState } from "react";
import type { ChartSpec } from "../api/types";
import { Spinner } from "../ui/controls";
import { useIsDark } from "../ui/theme";
import { asImage, Figure } from "./Figure";

const COLUMN_WIDTH = 760;

const Waiting = ({ failed }: { failed: boolean }) => (
  <div className="grid h-60 place-items-center text-sm text-quiet">
    {failed ? "This could not be drawn." : <Spinner />}
  </div>
);

export function Chart({ spec }: { spec: ChartSpec }) {
  const holder = useRef<HTMLDivElement>(null);
  const [svg, setSvg] = useState<string | null>();
  const [width, setWidth] = useState(0);
  const isDark = useIsDark();
  const source = JSON.stringify(spec); // The same chart arrives twice: early, and with the answer.
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.round(entry!.contentRect.width)));
    observer.observe(holder.current!);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (!width) return;
    const element = holder.current!;
    const drawing = import("./chart").then(({ drawChart }) => drawChart(JSON.parse(source), element, isDark));
    drawing.then((view) => view.toSVG()).then(setSvg, () => setSvg(null));
    return () =>
      void drawing.then(
        (view) => view.finalize(),
        () => {},
      );
  }, [source, isDark, width]);
  return (
    <Figure title={(spec.title as { text: string }).text} svg={svg ?? undefined}>
      <div ref={holder} className="*:mx-auto *:h-auto *:max-w-full" />
      {!svg && <Waiting failed={svg === null} />}
    </Figure>
  );
}

export function Diagram({ source, title }: { source: string; title?: string }) {
  const [svg, setSvg] = useState<string | null>();
  const isDark = useIsDark();
  useEffect(() => {
    let isCurrent = true;
    import("./diagram")
      .then(({ drawDiagram }) => drawDiagram(source, isDark, Math.min(innerWidth, COLUMN_WIDTH)))
      .catch(() => null)
      .then((drawn) => isCurrent && setSvg(drawn));
    return () => void (isCurrent = false);
  }, [source, isDark]);
  const name = title ?? (source.startsWith("erDiagram") ? "ER diagram" : "Flowchart");
  return (
    <Figure title={name} svg={svg ?? undefined}>
      {svg ? (
        <img src={asImage(svg)} alt={name} className="mx-auto max-h-250 object-contain sm:mt-6" />
      ) : (
        <Waiting failed={svg === null} />
      )}
    </Figure>
  );
}
