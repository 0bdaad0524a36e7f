"""Kinds of value that requests and responses share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints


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
