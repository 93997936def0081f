"""What the agent and the memory need from the outside world."""

# A coding agent's hook imports this, and has no time to define every value that a port names.
from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

from recall.core.notes import ACTIVE, Kind, Note, NoteStatus

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from recall.core.access import Caller
    from recall.core.chat import Prompt, Reply
    from recall.core.dashboards import Dashboard
    from recall.core.findings import WebPage
    from recall.core.intent import Chat, Intent
    from recall.core.queries import Cancellation, CheckedQuery, Limits, Result, Row
    from recall.core.repository import EvidenceKind, Import, IndexedFile, Passage
    from recall.core.schema import Column, Schema, Table
    from recall.core.turns import Turn

T = TypeVar("T")
Vectors: TypeAlias = "NDArray[np.float32]"


class Source(Protocol):
    """A user's database. Blocking, and safe to call from several threads."""

    def schema(self) -> Schema:
        """The catalog as it is now. The same object is returned for as long as nothing changes."""

    def sample(self, table: Table, columns: Sequence[Column], limits: Limits) -> list[Row]:
        """The first rows' values as text, cut to a few hundred characters, and not masked."""

    def run(self, query: CheckedQuery, limits: Limits, cancellation: Cancellation) -> Result:
        """Run the query read-only, within all three limits."""

    def close(self) -> None: ...


class Model(Protocol):
    @property
    def name(self) -> str:
        """As `provider:model`."""

    @property
    def small(self) -> bool:
        """Whether it needs a short prompt and cannot be trusted with prose."""

    @property
    def is_at_hand(self) -> bool:
        """Whether it can be asked without a download."""

    async def reply(self, prompt: Prompt) -> Reply: ...

    async def aclose(self) -> None: ...


class IntentReader(Protocol):
    async def read(self, message: str, chat: Chat, schema: Schema) -> Intent: ...


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def embed(self, texts: Sequence[str], *, is_query: bool = False, lasting: bool = False) -> Vectors | None:
        """One unit vector for each text, or None when the model cannot be had. `lasting` ones may be kept on disk.

        Unrelated texts have a cosine near 0.
        """


class Researcher(Protocol):
    async def search(self, words: str) -> list[WebPage]:
        """Within a few seconds. Raises `research_failed`."""


class Operator(Protocol):
    """The person who started Recall, for what falls outside an answer: downloads and fallbacks."""

    def say(self, message: str) -> None: ...

    def confirm(self, question: str) -> bool:
        """True if they agree, or if nobody is there to ask."""

    def progress(self, label: str, done: int, total: int) -> None: ...


class Store(Protocol):
    """Durable memory. Blocking, and safe across threads and processes.

    It shows one caller their tenant's notes, the shared ones, and their own preferences and conversations.
    A `source` argument selects that database's notes and the project-wide ones; None selects all.
    """

    @property
    def caller(self) -> Caller: ...

    def seen_by(self, caller: Caller) -> Store:
        """The same store, and the same transaction, for someone else."""

    def people(self) -> list[tuple[str, str]]:
        """Each tenant and person, of any tenant, for whom something is stored."""

    def transaction(self, *, is_incidental: bool = False) -> AbstractContextManager[None]:
        """Exclude the tenant's other writers, and keep all of the block's writes or none. May be nested.

        An incidental one, which only notes something down beside an answer, soon gives up on a store that is busy.
        """

    def derived(self, name: Hashable, kinds: Collection[Kind], make: Callable[[], T]) -> T:
        """What `make` gives, kept until a note of one of these kinds changes. It must not be changed."""

    def put(self, note: Note) -> None:
        """Add a note, or update the one with its id. Its topic, text and owners never change. Raises `forbidden`."""

    def delete(self, ids: Collection[str]) -> None: ...

    def bar(self, digests: Collection[str]) -> None:
        """Record the digests of purged texts, so that a file cannot bring them back."""

    def barred(self) -> frozenset[str]: ...

    def mark(self, name: str) -> dict[str, Any]:
        """A small record that is no note, such as what was last seen of a folder. Empty at first."""

    def set_mark(self, name: str, value: Mapping[str, Any]) -> None: ...

    def delete_turns(self, ids: Collection[str]) -> None: ...

    def scrub_files(self) -> None:
        """Leave no trace of deleted text on disk. Call it outside a transaction."""

    def get(self, ids: Collection[str]) -> list[Note]: ...

    def notes(
        self,
        source: str | None,
        *,
        kinds: Collection[Kind] | None = None,
        statuses: Collection[NoteStatus] | None = ACTIVE,
        key: str | None = None,
        having: Literal["check", "disputed_by"] | None = None,
    ) -> list[Note]:
        """Oldest first. `having` names a field that must not be empty."""

    def count(self, source: str | None = None, kinds: Collection[Kind] | None = None) -> int:
        """How many notes are active."""

    def match_words(self, words: Sequence[str], source: str | None, kinds: Collection[Kind], limit: int) -> list[str]:
        """Ids of notes, of any status, that hold some of the words; best first."""

    def match_meaning(
        self, text: str, embedder: Embedder, source: str | None, kinds: Collection[Kind], limit: int
    ) -> Mapping[str, float]:
        """Ids of the nearest notes, of any status, with their cosines."""

    def count_usage(self, source: str, counts: Mapping[str, int]) -> None: ...

    def usage(self, source: str) -> Mapping[str, int]:
        """The most used first."""

    def open_session(self, turn: Turn) -> None:
        """Start the turn's conversation, if it is new, so that it can be renamed or deleted before it is answered."""

    def has_session(self, session: str) -> bool: ...

    def add_turn(self, turn: Turn) -> None:
        """A repeat replaces its earlier record. One with steps also joins its conversation, or gives it a title."""

    def turns(self, source: str | None, *, session: str | None = None, limit: int | None = None) -> list[Turn]:
        """Newest first, without what was shown."""

    def dashboards(self) -> list[Dashboard]:
        """The tenant's own."""

    def put_dashboard(self, dashboard: Dashboard) -> None: ...

    def erase_quotes(self, texts: Collection[str]) -> None:
        """Erase the shown turns, the titles and the audit log's details that hold any of these texts."""


class RepositoryIndex(Protocol):
    """What was read from a project's files. It can always be rebuilt from them."""

    def digests(self) -> Mapping[str, str]:
        """Each file's content hash, by its path."""

    def update(self, files: Iterable[IndexedFile], removed: Collection[str]) -> None:
        """In one transaction."""

    def search(self, words: Collection[str], kinds: Collection[EvidenceKind], limit: int) -> list[Passage]:
        """Best first."""

    def imports_starting(self, prefix: str) -> list[tuple[str, Import]]:
        """Each with the path of the file that has it."""
