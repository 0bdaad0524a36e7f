"""What preparation is given: a pool's values, and the user's choices."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from app.arrays import Floats
from app.errors import Invalid

ENCODERS = ("auto", "tfidf", "pixels", "neural")
REPRESENTATIONS = ("auto", "raw", "pca", "spectral", "isomap", "lle", "guided")
TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
IMAGE_MODEL = "facebook/dinov2-small"

# Called with a stage in plain words, and the share of that stage that is done.
Progress: TypeAlias = Callable[[str, float], None]


def no_progress(stage: str, done: float) -> None:
    """For callers who do not watch."""


@dataclass(frozen=True)
class Inputs:
    rows: int
    numeric: Floats | None = None  # [rows, columns], with NaN for gaps
    pixels: bool = False  # the numeric columns are a picture
    categories: Sequence[Sequence[str]] = ()  # per column
    texts: Sequence[str] | None = None
    images: Callable[[], Iterable[bytes]] | None = None  # encoded files, in row order
    vectors: Floats | None = None  # the user's own; they replace all other features


@dataclass(frozen=True)
class Recipe:
    encoder: str = "auto"
    representation: str = "auto"
    classes: int = 2
    seed: int = 0
    text_model: str = TEXT_MODEL
    image_model: str = IMAGE_MODEL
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
        ("encoder", recipe.encoder, ENCODERS),
        ("representation", recipe.representation, REPRESENTATIONS),
    ):
        if value not in allowed:
            raise Invalid(f"There is no {option} {value!r}. Choose one of: {', '.join(allowed)}.")
    if rows < 1:
        raise Invalid("The pool has no rows. Upload a file with at least one.")
    if has_vectors and recipe.encoder != "auto":
        raise Invalid(
            f"Your vectors replace the encoder, so encoder={recipe.encoder} would do nothing. "
            "Leave out either the vectors or the encoder."
        )
    needs = {
        "tfidf": (has_text, "a text column"),
        "pixels": (has_images or not has_text, "images"),
        "neural": (has_text or has_images, "a text column or a zip of images"),
    }
    present, what = needs.get(recipe.encoder, (True, ""))
    if not present:
        raise Invalid(f"encoder={recipe.encoder} needs {what}. Use encoder=auto for this pool.")
    if recipe.representation == "guided" and not has_known_labels:
        raise Invalid(
            "representation=guided needs some known labels. Name a label_column that has them, "
            "or use representation=auto."
        )
