"""The memory's graph, drawn as Mermaid and as a page that needs no network and no script."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from statistics import fmean

from recall.core.graph import Graph, Link, Node
from recall.core.words import clipped, counted
from recall.insight.mermaid import label

_ARROWS = {"supersedes": "==>", "conflicts": "<-.->", "depends on": "-->"}
_WIDTH, _HEIGHT, _COLUMN, _ROW = 250, 46, 370, 60
_STYLE = """
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
body { margin: 2rem } td, th { padding: .3rem 1rem .3rem 0; text-align: left; vertical-align: top }
text { fill: CanvasText } .small { font-size: 11px; opacity: .75 } tr:target { background: #e69f0033 }
rect { fill: Canvas; stroke: #999; stroke-width: 1.5 } .active rect { stroke: #009e73 }
.needs_review rect { stroke: #e69f00 } .superseded, .forgotten { opacity: .55 }
.superseded rect, .forgotten rect { stroke-dasharray: 4 3 }
path { fill: none; stroke: #999; marker-end: url(#tip) } marker path { fill: #888; marker-end: none }
path.supersedes { stroke: #0072b2; stroke-width: 2 } path.conflicts { stroke: #d55e00; stroke-dasharray: 5 3 }
"""


def graph_as_mermaid(graph: Graph) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes)}
    lines = ["flowchart LR"]
    for node in graph.nodes:
        text = label(f"{clipped(node.title, 60)} ({_caption(node)})", 100)
        lines.append(f"  {names[node.id]}[{text}]:::{node.status}" if node.status else f"  {names[node.id]}[({text})]")
    lines += [f"  {names[link.source]} {_ARROWS[link.kind]}|{link.kind}| {names[link.target]}" for link in graph.links]
    if graph.left_out or not graph.nodes:
        lines.append(f"  more[{label(_extent(graph))}]")
    lines += [
        "  classDef active stroke:#009e73",
        "  classDef needs_review stroke:#e69f00",
        "  classDef superseded,forgotten stroke-dasharray:4 3,opacity:0.6",
    ]
    return "\n".join(lines)


def graph_as_html(graph: Graph) -> str:
    places = _places(graph)
    width, height = (max((place[axis] for place in places.values()), default=0) for axis in (0, 1))
    shapes = [*(_arrow(link, places) for link in graph.links), *(_box(node, *places[node.id]) for node in graph.nodes)]
    rows = "".join(
        f'<tr id="{escape(node.id)}"><th>{escape(node.title)}<td>{escape(_caption(node))}<td>{escape(node.text)}\n'
        for node in graph.nodes
        if node.text
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Recall's memory</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{_STYLE}</style>
<h1>Recall's memory</h1><p>{_extent(graph)}</p>
<svg width="{width + _WIDTH + 4}" height="{height + _HEIGHT + 4}" role="img" aria-label="Notes and their links">
<marker id="tip" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="9" markerHeight="9" markerUnits="userSpaceOnUse"
 orient="auto"><path d="M0 0L10 5L0 10z"/></marker>
{"".join(shapes)}</svg>
<h2>What they say</h2><table>{rows}</table></html>
"""


def _extent(graph: Graph) -> str:
    if graph.left_out:
        return f"{counted(graph.left_out, 'more note')} left out. Name a topic."
    return f"{counted(sum(bool(node.status) for node in graph.nodes), 'note')}."


def _caption(node: Node) -> str:
    return ", ".join(filter(None, [node.kind, node.status.replace("_", " ")]))


def _places(graph: Graph) -> dict[str, tuple[int, int]]:
    """Links point right. Each connected group has rows of its own, and a node sits level with what points at it."""
    depth = {node.id: 0 for node in graph.nodes}
    for _ in graph.nodes:
        for link in graph.links:
            depth[link.target] = min(max(depth[link.target], depth[link.source] + 1), len(graph.nodes))
    rows: dict[str, int] = {}
    for group in _groups(graph):
        top = max(rows.values(), default=-1) + 1
        for column in sorted({depth[node] for node in group}):
            wanted = {
                node: fmean([rows[k.source] for k in graph.links if k.target == node and k.source in rows] or [top])
                for node in group
                if depth[node] == column
            }
            free = top
            for node in sorted(wanted, key=wanted.__getitem__):
                rows[node] = max(free, round(wanted[node]))
                free = rows[node] + 1
    return {node: (2 + depth[node] * _COLUMN, 2 + row * _ROW) for node, row in rows.items()}


def _groups(graph: Graph) -> Iterator[list[str]]:
    neighbours: dict[str, list[str]] = defaultdict(list)
    for link in graph.links:
        neighbours[link.source].append(link.target)
        neighbours[link.target].append(link.source)
    seen: set[str] = set()
    for node in graph.nodes:
        group = [] if node.id in seen else [node.id]
        for member in group:
            group += [other for other in dict.fromkeys(neighbours[member]) if other not in group]
        seen.update(group)
        yield group


def _box(node: Node, x: int, y: int) -> str:
    return (
        f'<a href="#{escape(node.id)}" class="{escape(node.status)}"><title>{escape(node.text or node.title)}</title>'
        f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" rx="8"/>'
        f'<text x="{x + 10}" y="{y + 20}">{escape(clipped(node.title, 31))}</text>'
        f'<text x="{x + 10}" y="{y + 37}" class="small">{escape(_caption(node))}</text></a>\n'
    )


def _arrow(link: Link, places: dict[str, tuple[int, int]]) -> str:
    (x1, y1), (x2, y2) = places[link.source], places[link.target]
    x1, y1, y2 = x1 + _WIDTH, y1 + _HEIGHT // 2, y2 + _HEIGHT // 2
    curve = f'<path class="{link.kind.split()[0]}" d="M{x1} {y1}C{x1 + 70} {y1} {x2 - 70} {y2} {x2} {y2}"/>'
    return f'{curve}<text x="{x1 + 8}" y="{y1 - 6}" class="small">{link.kind}</text>\n'
