"""Kinds of value that requests and responses share."""

from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

Item = TypeVar("Item")


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character; remove that")
    return text


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_storable),
]
Prose = Annotated[str, StringConstraints(max_length=20_000), AfterValidator(_storable)]
# What an INTEGER column holds in every database.
Whole = Annotated[int, Field(ge=0, lt=2**31)]


class Strict(BaseModel):
    """Input in which an unknown field is an error, so that a misspelled one is never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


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
