"""Every list is paged in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Query, Response

T = TypeVar("T")


@dataclass(frozen=True)
class _Page:
    limit: int | None
    offset: int
    response: Response

    def of(self, items: Sequence[T], *, is_whole: bool = True) -> list[T]:
        if is_whole:
            self.response.headers["X-Total-Count"] = str(len(items))
        return list(items[self.offset :][: self.limit])


async def _page(
    response: Response,
    limit: Annotated[int | None, Query(ge=1, le=1000, description="The most items to return")] = None,
    offset: Annotated[int, Query(ge=0, le=10**9, description="How many items to pass over")] = 0,
) -> _Page:
    return _Page(limit, offset, response)


Page = Annotated[_Page, Depends(_page)]
