"""What preparation is given: a pool's values and the user's choices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from app.arrays import Floats
from app.errors import Invalid
from app.geometry.encoders import ENCODERS, Kind, encoder_options

REPRESENTATIONS = ("auto", "raw", "pca", "spectral", "isomap", "lle", "mvu", "guided")
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
SECOND_TEXT_MODEL = "intfloat/e5-small-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
IMAGE_MODEL = "facebook/dinov2-small"
# It stands between the cells of a row's text columns. It is ASCII's separator of fields.
COLUMN_BREAK = "\x1f"

# It is called with the name of a stage, in plain words, and the share of that stage that is done.
Progress: TypeAlias = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    """Ignore a report of progress."""


@dataclass(frozen=True)
class Inputs:
    rows: int
    numeric: Floats | None = None  # Its shape is [rows, columns], and a gap is NaN.
    pixels: bool = False  # Whether the numeric columns are a picture.
    categories: Sequence[Sequence[str]] = ()  # One sequence of values for each column.
    texts: Sequence[str] | None = None
    images: Callable[[], Iterable[bytes]] | None = None  # It yields one file for each row.
    vectors: Floats | None = None  # The user's own vectors replace all other features.
    text_columns: Sequence[str] = ()  # The names of the columns that each text is made of.

    @property
    def numeric_columns(self) -> int:
        return 0 if self.numeric is None else self.numeric.shape[1]

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of input that the features come from, in the order in which they are joined."""
        if self.vectors is not None:
            return ["vectors"]
        present: dict[Kind, bool] = {
            "text": self.texts is not None,
            "images": self.images is not None,
            "table": self.numeric_columns + len(self.categories) > 0,
        }
        return [kind for kind, is_present in present.items() if is_present]


@dataclass(frozen=True)
class Offered:
    """The models that the server uses for a pool that names none."""

    text_model: str = TEXT_MODEL
    second_text_model: str = SECOND_TEXT_MODEL
    multilingual_model: str = MULTILINGUAL_MODEL
    image_model: str = IMAGE_MODEL
    image_side: int | None = None  # In pixels. Without it, the side follows the pool's size.


@dataclass(frozen=True)
class Recipe:
    encoder: str = "auto"
    representation: str = "auto"
    classes: int = 2
    seed: int = 0
    text_model: str | None = None
    image_model: str | None = None
    offered: Offered = Offered()
    # For a pool that was prepared before, the choices that it keeps, by kind of input.
    kept: Mapping[Kind, dict[str, str]] = field(default_factory=dict)
    dask_scheduler: str | None = None


def check_recipe(
    recipe: Recipe,
    *,
    rows: int,
    has_text: bool,
    has_images: bool,
    has_vectors: bool,
    has_known_labels: bool,
) -> None:
    """Refuse choices that cannot work on such a pool, before any work is done."""
    for option, value, allowed in (
        ("encoder", recipe.encoder, encoder_options()),
        ("representation", recipe.representation, REPRESENTATIONS),
    ):
        if value not in allowed:
            raise Invalid(f"There is no {option} {value!r}. Choose one of: {', '.join(allowed)}.")
    if rows < 1:
        raise Invalid("The pool has no rows. Upload a file with at least one.")
    if recipe.encoder != "auto":
        _check_encoder(recipe.encoder, has_text, has_images, has_vectors)
    _check_model("text_model", recipe.text_model, has_text, "tfidf", recipe, has_vectors)
    _check_model("image_model", recipe.image_model, has_images, "pixels", recipe, has_vectors)
    if recipe.representation == "guided" and not has_known_labels:
        raise Invalid(
            "representation=guided needs some known labels. Name a label_column that has them, "
            "or use representation=auto."
        )


def _check_model(
    option: str, model: str | None, has_input: bool, plain: str, recipe: Recipe, has_vectors: bool
) -> None:
    """Refuse a model that would have nothing to read."""
    if model and (has_vectors or not has_input or recipe.encoder == plain):
        needed = "a text column" if option == "text_model" else "a zip of images"
        cause = f"the pool lacks {needed}" if not has_input else f"encoder={plain} uses no model"
        cause = "your vectors replace all features" if has_vectors else cause
        raise Invalid(f"{option} would do nothing, because {cause}. Leave it out.")


def _check_encoder(option: str, has_text: bool, has_images: bool, has_vectors: bool) -> None:
    """Refuse a value of the `encoder` option that selects no encoder for this pool's input."""
    kinds = {entry.reads for entry in ENCODERS.values() if entry.option == option}
    if has_vectors and "vectors" not in kinds:
        raise Invalid(
            f"Your vectors replace the encoder, so encoder={option} would do nothing. "
            "Leave out either the vectors or the encoder."
        )
    inputs: dict[Kind, tuple[bool, str]] = {
        "text": (has_text, "a text column"),
        "images": (has_images, "a zip of images"),
        "table": (not has_text, "a table without a text column"),
        "vectors": (has_vectors, "your own vectors"),
    }
    wanted = [inputs[kind] for kind in inputs if kind in kinds]
    if not any(is_present for is_present, _ in wanted):
        what = " or ".join(name for _, name in wanted)
        raise Invalid(f"encoder={option} needs {what}. Use encoder=auto for this pool.")
