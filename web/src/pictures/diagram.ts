import mermaid from "mermaid";

let count = 0;

/** As SVG with a size of its own. It is only ever shown as an image, in which nothing can run or load. */
export async function drawDiagram(source: string, isDark: boolean, availableWidth: number): Promise<string> {
  const [background, box, line, ink] = isDark
    ? ["#1b1c1f", "#2a2c31", "#7f8490", "#ececf1"]
    : ["#ffffff", "#eef4fc", "#7d93ad", "#16181d"];
  mermaid.initialize({
    startOnLoad: false,
    securityLevel: "strict",
    suppressErrorRendering: true,
    maxTextSize: 500_000,
    theme: "base",
    themeVariables: {
      darkMode: isDark,
      background,
      primaryColor: box,
      primaryBorderColor: line,
      primaryTextColor: ink,
      lineColor: line,
      edgeLabelBackground: background,
      tertiaryColor: background,
      rowOdd: background,
      rowEven: background,
      fontSize: "14px",
    },
  });
  const render = (text: string) => mermaid.render(`diagram-${count++}`, text);
  const asWritten = await render(source);
  // A long flow would shrink until it could not be read, so it runs down the page instead.
  const upright = source.replace(/^flowchart LR/, "flowchart TB");
  const turned = asWritten.width > availableWidth * 1.2 && upright !== source ? await render(upright) : asWritten;
  const { svg, width, height } = turned.width < asWritten.width ? turned : asWritten;
  const element = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  element.setAttribute("width", String(Math.ceil(width)));
  element.setAttribute("height", String(Math.ceil(height)));
  // The style holds the theme's colours. Its largest width would stop the zoom.
  element.setAttribute("style", `${element.getAttribute("style")};max-width:none;background:${background}`);
  return new XMLSerializer().serializeToString(element);
}
