"""The memory as a graph."""

from collections.abc import Iterator

from recall.core.graph import Graph, Link, Node
from recall.core.notes import OPEN, Note
from recall.memory.links import computes
from recall.memory.repository import NAMED_KINDS, NoteRepository

# Mermaid draws at most 500 links unless it is told otherwise.
MOST_NOTES, _MOST_LINKS = 150, 480


def memory_graph(notes: NoteRepository, topic: str | None) -> Graph:
    """With a topic: its versions and whatever is linked to them. Raises `no_such_topic`."""
    by_id = {note.id: note for note in notes.select(NAMED_KINDS, statuses=None)}
    metrics = [note for note in by_id.values() if (note.kind, note.status) == ("metric", "active")]
    links = [link for note in by_id.values() for link in _links(note, by_id, metrics)]
    if topic:
        own = {note.id for note in notes.history(topic, None)}
        if not own:
            raise notes.no_such_topic(topic)
        near = own | {end for link in links if own & {link.source, link.target} for end in (link.source, link.target)}
        by_id = {note_id: note for note_id, note in by_id.items() if note_id in near}
    changed = {end for link in links if link.kind != "depends on" for end in (link.source, link.target)}
    ranked = sorted(by_id.values(), key=lambda note: (note.id in changed, note.changed_at), reverse=True)
    nodes = {note.id: _node(note) for note in sorted(ranked[:MOST_NOTES], key=lambda note: (note.key, note.version))}
    shown = [link for link in links if link.source in nodes and (link.target in nodes or ":" in link.target)]
    shown = sorted(shown, key=lambda link: link.kind == "depends on")[:_MOST_LINKS]
    for link in shown:
        kind, _, name = link.target.partition(":")
        nodes.setdefault(link.target, Node(link.target, name, kind))
    return Graph(list(nodes.values()), shown, len(ranked[MOST_NOTES:]))


def _node(note: Note) -> Node:
    title = note.topic + (f" [{note.scope}]" if note.scope else "")
    text = (note.sql or note.text) if note.status in OPEN else ""
    return Node(note.id, title, f"{note.kind} v{note.version}", note.status, text)


def _links(note: Note, notes: dict[str, Note], metrics: list[Note]) -> Iterator[Link]:
    if note.superseded_by in notes:
        yield Link(note.superseded_by or "", note.id, "supersedes")
    if note.status in OPEN:
        yield from (Link(newer, note.id, "conflicts") for newer in note.disputed_by if newer in notes)
        yield from (Link(note.id, cited, "depends on") for cited in dict.fromkeys(note.cites) if cited in notes)
        computed = (each for each in metrics if computes(note, each) and each.id not in note.cites)
        yield from (Link(note.id, each.id, "depends on") for each in computed)
        yield from (Link(note.id, f"table:{table}", "depends on") for table in sorted(note.tables))
        yield from (Link(note.id, f"file:{path}", "depends on") for path in note.files)
