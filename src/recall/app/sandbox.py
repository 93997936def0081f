"""A workspace on a copy of the memory, in which nothing that is learned or asked leaves a trace."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from recall.app.configuration import Configuration
from recall.app.wiring import Wiring
from recall.app.workspace import Workspace


@contextmanager
def sandbox(configuration: Configuration) -> Iterator[Workspace]:
    """Without the cache, which would hide a change of model or of rules."""
    with closing(Wiring(configuration)) as real:
        sources = {each.name: each.source for each in real.each()}
        notes = {note.id: note for source in sources.values() for note in real.store.notes(source, statuses=None)}
        usage, barred = {source: real.store.usage(source) for source in sources.values()}, real.store.barred()
    # The copy has another home, from which the files' names would be told differently.
    listed = configuration.settings.databases or {}
    databases = {name: {**own, "source_name": sources.get(name)} for name, own in listed.items()}
    settings = replace(
        configuration.settings,
        store=None,
        cache=False,
        source_name=sources.get("") or None,
        databases=databases or None,
    )
    with (
        TemporaryDirectory() as home,
        Workspace(replace(configuration, settings=settings, home=Path(home), warnings=[])) as copy,
    ):
        store = copy.wiring.store
        with store.transaction():
            for note in notes.values():
                store.put(replace(note, shared=note.shared and store.caller.is_operator))
            store.bar(barred)
            for source, counts in usage.items():
                store.count_usage(source, counts)
        yield copy
