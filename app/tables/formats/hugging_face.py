"""What the Hugging Face `datasets` library adds to Parquet: names of classes, and images."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from app.tables.formats.pictures import Album, is_image
from app.tables.source import Source
from app.tables.wording import listed, quoted


def _features(schema: Any) -> dict[str, Any]:
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
    except (TypeError, LookupError, ValueError, RecursionError):
        return {}
    return features if isinstance(features, dict) else {}


def class_names(schema: Any) -> dict[int, list[str]]:
    """For each column of numbered classes, or of lists of them, the names of 0, 1, 2 and so on."""
    features, found = _features(schema), {}
    for at, name in enumerate(schema.names):
        feature = features.get(name)
        if isinstance(feature, list) and feature:
            feature = feature[0]
        if isinstance(feature, dict) and isinstance(inner := feature.get("feature", feature), dict):
            names = inner.get("names")
            if inner.get("_type") == "ClassLabel" and isinstance(names, list):
                found[at] = [str(each).encode(errors="replace").decode() for each in names]
    return found


class ImageColumns:
    """The first column of images gives each row its picture. The cells become the images' paths."""

    def __init__(self, source: Source, parquet: Any) -> None:
        self.source, self.parquet = source, parquet
        self.places = [at for at, field in enumerate(parquet.schema_arrow) if self._holds(field)]
        self.names = [source.headers[at] for at in self.places]
        source.picture_columns = set(self.places)
        self.album = Album(source, self._every_file) if self.places else None

    def _contents(self, name: str) -> Iterator[bytes]:
        for batch in self.parquet.iter_batches(16, columns=[name], use_threads=False):
            yield from filter(None, (cell and cell["bytes"] for cell in batch[0].to_pylist()))

    def _every_file(self) -> Iterator[IO[bytes]]:
        return map(io.BytesIO, self._contents(self.names[0]))

    def _holds(self, field: Any) -> bool:
        """Sound is stored in the same way, so the first few cells have to tell."""
        kind = field.type
        if not pa.types.is_struct(kind) or {part.name for part in kind} != {"bytes", "path"}:
            return False
        if "binary" not in str(kind.field("bytes").type):
            return False
        first = zip(range(5), self._contents(field.name), strict=False)
        return any(is_image(data) for _, data in first)

    def take(self, values: tuple[Any, ...], number: int) -> tuple[Any, ...] | None:
        """The row with paths in place of its images, or None if its picture is damaged."""
        if self.album is None:
            return values
        image = values[self.places[0]] or {}
        name = str(image.get("path") or f"row {number:,}")
        if not self.album.add(image.get("bytes") or b"", name):
            self.album.damaged.append(name)
            return None
        return tuple(
            value and value["path"] if at in self.places else value
            for at, value in enumerate(values)
        )

    def report(self) -> None:
        if self.album:
            self.album.report()
        if others := self.names[1:]:
            self.source.warnings.append(
                f"Read the images under {quoted(self.names[0])}, and left out those under "
                f"{listed(others)}. To use those, drop the columns of images before them."
            )
