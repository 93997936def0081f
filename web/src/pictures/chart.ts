import { loader, parse, View } from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type Config, type TopLevelSpec } from "vega-lite";
import { Handler } from "vega-tooltip";
import type { ChartSpec } from "../api/types";

const refuse = () => Promise.reject(new Error("A chart may load nothing."));

/** Draws into `element`. Expressions are interpreted, since the page may evaluate no code. */
export async function drawChart(spec: ChartSpec, element: HTMLElement, isDark: boolean): Promise<View> {
  const [ink, quiet, line] = isDark ? ["#ececf1", "#a6aab4", "#34363c"] : ["#16181d", "#5a5f6b", "#e2e3e7"];
  const own = spec.config as Config;
  const isNarrow = element.clientWidth < 480;
  const text = { labelColor: quiet, titleColor: quiet };
  const config: Config = {
    ...own,
    font: "Inter Variable, system-ui, sans-serif",
    mark: { ...own.mark, ...(isDark && { color: "#56B4E9" }) },
    title: { ...own.title, color: ink, subtitleColor: quiet },
    axis: {
      ...own.axis,
      ...text,
      gridColor: line,
      gridOpacity: 1,
      domainColor: line,
      tickColor: line,
      labelLimit: isNarrow ? 110 : 220,
    },
    legend: { ...own.legend, ...text, ...(isNarrow && { orient: "bottom", columns: 2 }) },
  };
  const isPie = (spec.mark as { type: string }).type === "arc";
  const size = isPie
    ? { width: 240, height: 240 }
    : { width: element.clientWidth, autosize: { type: "fit-x", contains: "padding" } };
  const fitted = { ...spec, ...size, config, background: isDark ? "#1b1c1f" : "#fff" } as TopLevelSpec;
  const view = new View(parse(compile(fitted).spec, undefined, { ast: true }), {
    expr: expressionInterpreter,
    renderer: "svg",
    container: element,
    loader: { ...loader(), load: refuse, sanitize: refuse },
    tooltip: new Handler({ theme: isDark ? "dark" : "light", formatTooltip: tooltipText }).call,
  });
  return view.runAsync();
}

/** The default would take a column named "image" for a picture's address. */
function tooltipText(value: object, escape: (text: string) => string) {
  return Object.entries(value)
    .map(([name, cell]) => `${escape(name)}: <b>${escape(String(cell))}</b>`)
    .join("<br>");
}
