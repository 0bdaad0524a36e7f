"""Long lists are given a page at a time."""

from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from app.definition.fields import Strict

Item = TypeVar("Item")


class Window(Strict):
    """Which part of a list is wanted."""

    limit: Annotated[int, Field(ge=1, le=1_000)] = 100
    cursor: Annotated[str, StringConstraints(pattern=r"^[0-9]{0,9}$")] = ""

    @property
    def start(self) -> int:
        return int(self.cursor or 0)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = None


def by_key(window: Window, items: list[Item], keys: list[int]) -> Page[Item]:
    """A page from up to `limit` + 1 items. The cursor is the key of its last one."""
    more = len(items) > window.limit
    cursor = str(keys[window.limit - 1]) if more else None
    return Page(items=items[: window.limit], next_cursor=cursor)


def by_position(window: Window, total: int) -> tuple[slice, str | None]:
    """The window's part of a list, and the next cursor."""
    end = window.start + window.limit
    return slice(window.start, end), str(end) if end < total else None
