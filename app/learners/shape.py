"""What is known of a pool as soon as its file is read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """Enough to refuse a method that does not fit, at the moment when it is chosen."""

    rows: int
    classes: int
    # The number of features if all are numeric columns or the user's vectors, else None.
    dimensions: int | None
    has_text: bool
