"""The ways in which each kind of input becomes vectors.

A new encoder is a subclass of `Encoder` in this package and one line in `ENCODERS`. The server
reads this registry to check a pool's options, so the encoders' own modules, which import heavy
libraries, are loaded only when a pool is encoded.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from app.geometry.encoders.encoder import Encoder

Kind: TypeAlias = Literal["text", "images", "table", "vectors"]


class Entry(NamedTuple):
    path: str  # Where the class is, as "module:Class" within this package.
    reads: Kind
    option: str = "auto"  # The value of a pool's `encoder` option that asks for it.
    retired: bool = False  # Whether only the pools that were prepared with it still use it.


# The first encoder of each kind needs no pretrained model. It is used when the option asks for no
# other. The names are stored with every pool, so they must never change.
ENCODERS = {
    "spelling": Entry("texts:SpellingEncoder", "text", "tfidf"),
    "tfidf": Entry("texts:TfidfEncoder", "text", "tfidf", retired=True),
    "thumbnail": Entry("images:ThumbnailEncoder", "images", "pixels"),
    "passage": Entry("texts:PassageEncoder", "text", "neural"),
    "sentence": Entry("texts:SentenceEncoder", "text", "neural", retired=True),
    "picture": Entry("images:PictureEncoder", "images", "neural"),
    "vision": Entry("images:VisionEncoder", "images", "neural", retired=True),
    "columns": Entry("columns:ColumnEncoder", "table"),
    "pixel_columns": Entry("columns:PixelColumnEncoder", "table", "pixels"),
    "vectors": Entry("vectors:VectorEncoder", "vectors"),
}


def encoder_options() -> list[str]:
    """The values that a pool's `encoder` option can take."""
    return list(dict.fromkeys(["auto", *(entry.option for entry in ENCODERS.values())]))


def name_for(kind: Kind, option: str) -> str:
    """The name of the encoder that reads this kind of input under this value of the option."""
    names = [name for name, entry in ENCODERS.items() if entry.reads == kind]
    return next((name for name in names if ENCODERS[name].option == option), names[0])


def encoder_named(name: str) -> "Encoder":
    found: type[Encoder] = resolve_name(f"{__name__}.{ENCODERS[name].path}")
    return found()
