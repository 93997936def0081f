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
        source, notes, usage = real.source, real.store.notes(real.source, statuses=None), real.store.usage(real.source)
        barred = real.store.barred()
    settings = replace(configuration.settings, store=None, cache=False, source_name=source or None)
    with (
        TemporaryDirectory() as home,
        Workspace(replace(configuration, settings=settings, home=Path(home), warnings=[])) as copy,
    ):
        store = copy.wiring.store
        with store.transaction():
            for note in notes:
                store.put(replace(note, shared=note.shared and store.caller.is_operator))
            store.bar(barred)
            store.count_usage(source, usage)
        yield copy
