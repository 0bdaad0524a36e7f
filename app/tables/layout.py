"""The part that each column plays: feature, known label, prediction or none, and shown or not."""

from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from app.tables import kinds
from app.tables.model_columns import ModelColumns
from app.tables.table import Part


class ColumnChoices(BaseModel):
    label_column: str | None = None
    prediction_column: list[str] | None = None
    confidence_column: list[str] | None = None  # An empty name stands for a model without one.
    feature_columns: list[str] | None = None
    ignore_columns: list[str] | None = None
    display_columns: list[str] | None = None
    image_shape: str | None = None


class Column(BaseModel):
    name: str
    kind: kinds.Kind
    role: Literal["feature", "label", "prediction", "confidence", "ignored"]
    shown: bool = True
    reason: str | None = None
    is_listed: bool = True  # a nested field is listed only once it plays a part

    @property
    def is_number(self) -> bool:
        return self.role == "feature" and self.kind in ("numeric", "date")


class Layout(BaseModel):
    columns: list[Column]
    label_column: int | None = None
    tick_columns: dict[int, str] = {}  # in its place: the label that each column of 0 and 1 is for
    models: list[ModelColumns] = []
    image_shape: tuple[int, ...] | None = None
    pixel_columns: list[int] = []
    pixel_range: tuple[float, float] | None = None
    parts: list[Part] = []  # how each of the pool's files spells numbers and dates
    warnings: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _with_parts(cls, stored: Any) -> Any:
        """The first release stored one spelling with each column, for all of a pool's files."""
        if not isinstance(stored, dict) or "parts" in stored:
            return stored
        columns = list(enumerate(map(dict, stored["columns"])))
        spellings = ("decimal_comma", "day_first")
        part = {name: [at for at, column in columns if column.get(name)] for name in spellings}
        return stored | {"parts": [part]}

    @model_validator(mode="after")
    def _with_labels_hidden(self) -> Self:
        """The first release let the label column be shown."""
        for column in self.columns:
            column.shown &= column.role != "label"
        return self

    @property
    def label_places(self) -> set[int]:
        """The positions of the columns with known labels."""
        return {at for at in (self.label_column, *self.tick_columns) if at is not None}

    @property
    def listed_places(self) -> list[int]:
        """The positions of the columns that an admin is told of."""
        return [at for at, column in enumerate(self.columns) if column.is_listed]

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.role == "feature"]

    @property
    def dimensions(self) -> int | None:
        """The number of features, if all are numbers."""
        features = self.features
        return len(features) if features and all(each.is_number for each in features) else None

    @property
    def has_text(self) -> bool:
        return any(column.kind == "text" for column in self.features)
