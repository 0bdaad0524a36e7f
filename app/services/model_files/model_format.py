"""What model.json holds. docs/model.md describes it.

Every later release must read this format, so no name here may change. A field that is added needs a
default. Apart from the card, a field that a release does not know is refused, and never ignored.
"""

from datetime import datetime
from typing import Annotated, Any, Final, Literal

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, StringConstraints

from app.definition.fields import Strict
from app.geometry.encoders import Kind as InputKind
from app.tables.kinds import Kind as ColumnKind

WHAT: Final = "fewlabel model"
FORMAT = 1
MANIFEST, CARD = "model.json", "card.txt"
NO_CERTIFICATE = (
    "No certificate covers the labels that this model gives to new rows. Their confidences are "
    "estimates, which assume that the rows are like the pool's."
)


class ModelLabel(Strict):
    name: str
    former_names: list[str] = Field(default_factory=list)  # Hints may still use them.


class ExpectedColumn(Strict):
    name: str
    kind: ColumnKind
    role: Literal["feature", "label", "prediction", "confidence", "ignored"]
    inside: NonNegativeInt | None = None  # The column of whose JSON cells this is a field.
    names_picture: bool = False
    # How the pool's first file wrote it. That settles only what a new file leaves open.
    decimal_comma: bool = False
    day_first: bool | None = None  # It is None if the column had no dates.


class OtherModel(Strict):
    """The positions of the columns with another model's labels and its confidence."""

    prediction: NonNegativeInt
    confidence: NonNegativeInt | None = None


class ExpectedFile(Strict):
    """All that is needed of the pool's file to read new rows in the same way."""

    columns: list[ExpectedColumn]
    has_semicolons: bool = False
    has_images: bool = False
    gray_range: tuple[float, float] | None = None
    image_shape: tuple[PositiveInt, ...] | None = None
    vector_dimensions: PositiveInt | None = None
    other_models: list[OtherModel] = Field(default_factory=list)
    takes_probabilities: bool = False


class Weights(Strict):
    file: Annotated[str, StringConstraints(pattern=r"^(\w+/)?\w[\w.]*$")]
    sha256: str


class Pretrained(Strict):
    """A pretrained model. The file names it, and does not hold it."""

    name: str  # Its name on the Hugging Face Hub, or that of its folder without the path.
    revision: str | None = None
    on_hub: bool
    weights: Weights | None = None  # By these, a folder is known to hold the same model.


class TextReading(Strict):
    model: Pretrained
    runner: Literal["built", "onnx", "torch"]
    prefix: str
    first_token: bool


class ViewPass(Strict):
    views: Annotated[list[str], Field(min_length=1, max_length=2)]
    text: TextReading | None
    passages: Annotated[int, Field(ge=1, le=64)]
    column: NonNegativeInt | None


class FeatureRecipe(Strict):
    encoders: dict[InputKind, str]
    text: TextReading | None = None
    images: Pretrained | None = None
    views: list[ViewPass] = Field(default_factory=list)


class CertifiedPool(BaseModel):
    error_bound: float
    confidence: float
    rows: int


class Card(BaseModel):
    """How the model was trained. Nothing is computed from it."""

    pool: str
    made_at: datetime
    rows: int
    strategy: str
    propagator: str
    rows_by_source: dict[str, int]
    rows_by_label: dict[str, int]
    hints: list[str]
    pool_certificate: CertifiedPool | None  # It is about the pool's export alone.
    certificate: str = NO_CERTIFICATE


class ListedArray(Strict):
    dtype: str
    shape: list[NonNegativeInt]


class Manifest(Strict):
    what: Literal["fewlabel model"]
    format: int
    fewlabel: str  # The release that wrote it.
    kind: str  # A key of `classifier_arrays.KINDS`.
    task: str
    labels: Annotated[list[ModelLabel], Field(min_length=1)]
    # Only where a row has several labels. It joins them in a cell, also in a column of hints.
    label_separator: str | None = None
    card: Card
    input: ExpectedFile
    features: FeatureRecipe
    classifier: dict[str, Any]
    arrays: dict[str, ListedArray]  # Each is in the file of its name, with .npy after it.
