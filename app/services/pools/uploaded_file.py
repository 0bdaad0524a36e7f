"""The one path by which a user's file is read: for upload, append, predictions and `simulate`.

The file is read to its end, into a scratch folder, before anything is stored.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from app.arrays import Floats
from app.definition.options import FileOptions
from app.errors import Invalid
from app.limits import Limits
from app.tables.table import Block, Picture, Table


@dataclass(frozen=True)
class Upload:
    file: Path
    filename: str
    vectors: Path | None
    scratch: Path  # an empty folder, which the caller removes
    probabilities: Path | None = None


@dataclass(frozen=True)
class Parsed:
    """A file that was found sound, with its contents in the scratch folder."""

    table: Table
    dimensions: int | None  # of the vectors that came with it
    scratch: Path
    probabilities: Path | None = None  # not yet read, since that takes the labels

    def blocks(self) -> Iterator[Block]:
        return _replayed(self.scratch / "blocks")

    def pictures(self) -> Iterator[Picture]:
        return _replayed(self.scratch / "pictures")

    def images(self) -> Iterator[bytes]:
        return (picture.data for picture in self.pictures())

    @property
    def vectors_file(self) -> Path:
        return self.scratch / "vectors.npy"

    def vectors(self) -> Floats | None:
        return None if self.dimensions is None else np.load(self.vectors_file, mmap_mode="r")

    def check_matches(self, table: Table, dimensions: int | None) -> None:
        """Refuse new rows that lack the kind of features that a pool was built on."""
        if self.dimensions != dimensions:
            raise Invalid(
                "This pool has no vectors of yours. Send the rows without `vectors`."
                if dimensions is None
                else f"This pool uses your own vectors. Send `vectors` with {dimensions:,} "
                "numbers for each new row."
            )
        if self.table.has_images != table.has_images:
            wanted = "a zip of images" if table.has_images else "a table, not images"
            raise Invalid(f"The new rows must be of the pool's kind. Send {wanted}.")


def parse(
    upload: Upload,
    options: FileOptions,
    limits: Limits,
    like: Table | None = None,
    joins: bool = True,
) -> Parsed:
    """`like` is the pool that the rows are meant for: to join it, or else to be labeled by it."""
    # The readers' libraries are for worker processes. The server starts without them.
    from app.tables.reading import read_table, read_vectors

    scratch = upload.scratch
    with (scratch / "blocks").open("wb") as blocks, (scratch / "pictures").open("wb") as pictures:

        def keep(part: Block | Picture) -> None:
            pickle.dump(part, blocks if isinstance(part, Block) else pictures)

        table = read_table(upload.file, upload.filename, options.reading, limits, keep, like, joins)
    if upload.vectors is None:
        return Parsed(table, None, scratch, upload.probabilities)
    vectors = read_vectors(upload.vectors, table.rows, limits)
    parsed = Parsed(table, vectors.shape[1], scratch, upload.probabilities)
    np.save(parsed.vectors_file, vectors)
    return parsed


def _replayed(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
