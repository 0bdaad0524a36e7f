"""An archive as a zip: its manifest and its files of records, written and read piece by piece."""

import io
import json
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, TypeVar, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from app.definition.options import in_words
from app.errors import Invalid
from app.limits import Limits
from app.services.archives.archive_format import (
    ARRAYS,
    FORMAT,
    KIND,
    MANIFEST,
    POOL,
    RECORDS,
    Carrier,
    Line,
    Listed,
    Manifest,
    Record,
)
from app.tables.repacked_zips import files_beside
from app.tables.wording import quoted

Model = TypeVar("Model", bound=BaseModel)

PIECE = 2**20
# The most bytes of the zip's own directory, of the manifest, and of a line or of `POOL`.
MOST_DIRECTORY, MOST_MANIFEST, MOST_JSON = 2**23, 2**22, 2**27
_ENCRYPTED = 0x1
_NO_ARCHIVE = (
    "The file is not a fewlabel archive. Send the archive.zip from a pool's Download page. "
    "A file of rows is uploaded as a new pool."
)
_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class Damaged(Invalid):
    pass


def damaged(cause: str) -> Damaged:
    return Damaged(
        f"The archive is damaged: {cause.rstrip('.')}. Nothing was imported. Download it again."
    )


def newer(cause: str) -> Invalid:
    return Invalid(f"The archive is from a newer fewlabel: {cause}. Upgrade fewlabel to import it.")


class ArchiveWriter:
    """It never goes back in the file, so each byte can be sent as soon as it is written."""

    def __init__(self, write: Callable[[bytes], int]) -> None:
        stream = SimpleNamespace(write=write, flush=lambda: None)
        self._zip = ZipFile(cast("IO[bytes]", stream), "w", ZIP_DEFLATED)
        self._files: dict[str, Listed] = {}

    def add(self, name: str, pieces: Iterable[bytes], packs: bool = True) -> None:
        digest, size = sha256(), 0
        self._zip.compresslevel = int(packs)
        with self._zip.open(name, "w", force_zip64=True) as file:
            for piece in pieces:
                digest.update(piece)
                size += file.write(piece)
        self._files[name] = Listed(bytes=size, sha256=digest.hexdigest())

    def finish(self) -> None:
        """Without this there is no manifest, so a part is never taken for the whole."""
        made = Manifest(kind=KIND, format=FORMAT, fewlabel=version("fewlabel"), files=self._files)
        self.add(MANIFEST, [made.model_dump_json(indent=2).encode()])

    def close(self) -> None:
        self._zip.close()


def packed(kind: type[Record], source: object, payload: bytes | None = None) -> bytes:
    """The record whose fields are the attributes of `source`."""
    line = {
        name: value
        for name, field in kind.model_fields.items()
        if (value := len(payload or b"") if name == "bytes" else getattr(source, name))
        != field.default
    }
    return json.dumps(line).encode() + b"\n" + (payload + b"\n" if payload else b"")


class ArchiveReader:
    """Only the files that the manifest lists are ever read, and none is unpacked to the disk."""

    def __init__(self, zipped: ZipFile) -> None:
        self._zip = zipped
        names = Counter(zipped.namelist())
        self._entries = files_beside(zipped, MANIFEST, "archive")
        if not self._entries:
            raise damaged(f"it has no {MANIFEST}") if POOL in names else Invalid(_NO_ARCHIVE)
        if twice := [name for name, count in names.items() if count > 1]:
            raise damaged(f"it has {quoted(twice[0])} twice")
        manifest = self._manifest()
        self.files, self.release = manifest.files, manifest.fewlabel

    def check_files(self, limits: Limits, upload_bytes: int) -> None:
        """A file never yields more than its stated size, so a bomb shows before it is unpacked."""
        known = {POOL, *(kind.FILE for kind in RECORDS)}
        if unknown := [n for n in self.files if n not in known and not n.startswith(ARRAYS)]:
            raise newer(f"it has a file {quoted(unknown[0])}")
        sizes = {name: self._size(name) for name in [*self.files, *sorted(known)]}
        limits.check_unpacked(sum(sizes.values()), upload_bytes)
        for name, size in sizes.items():
            if (listed := self.files.get(name)) is None:
                raise damaged(f"its manifest leaves out {name}")
            if size != listed.bytes:
                raise damaged(f"{quoted(name)} has {size:,} bytes instead of {listed.bytes:,}")
        for name, listed in self.files.items():
            with self.open(name) as file:
                digest, size = file_digest(file, sha256).hexdigest(), file.tell()
            if (digest, size) != (listed.sha256, listed.bytes):
                raise damaged(f"{quoted(name)} does not match its checksum")

    @contextmanager
    def open(self, name: str) -> Iterator[io.BufferedReader]:
        try:
            with self._zip.open(self._entries[name]) as file:
                yield io.BufferedReader(cast("io.RawIOBase", file), PIECE)
        except _ZIP_DAMAGE as error:
            raise damaged(f"{quoted(name)} cannot be unpacked, or fails its checksum") from error

    def pieces(self, name: str) -> Iterator[bytes]:
        with self.open(name) as file:
            yield from iter(partial(file.read, PIECE), b"")

    def document(self, model: type[Model], name: str) -> Model:
        return _parsed(model, self._whole(name, MOST_JSON), name)

    def lines(self, kind: type[Line]) -> Iterator[Line]:
        return (line for line, _ in self.records(kind))

    def records(
        self, kind: type[Line], check_size: Callable[[int], None] = lambda size: None
    ) -> Iterator[tuple[Line, bytes]]:
        """Each line with its bytes. `check_size` may refuse those before they are read."""
        with self.open(kind.FILE) as file:
            for number, text in enumerate(iter(partial(file.readline, MOST_JSON), b""), start=1):
                line = _parsed(kind, text, place := f"record {number:,} of {kind.FILE}")
                size = line.bytes if isinstance(line, Carrier) else 0
                if size and size >= self.files[kind.FILE].bytes - file.tell():
                    raise damaged(f"{place} is cut short")
                check_size(size)
                payload = b"".join(file.read(min(PIECE, size - at)) for at in range(0, size, PIECE))
                if size and file.read(1) != b"\n":
                    raise damaged(f"{place} is longer than it says")
                yield line, payload

    def _manifest(self) -> Manifest:
        text = self._whole(MANIFEST, MOST_MANIFEST)
        found = _loaded(text, MANIFEST)
        if not isinstance(found, dict) or found.get("kind") != KIND:
            raise Invalid(_NO_ARCHIVE)
        if type(number := found.get("format")) is not int or number < 1:
            raise damaged("its manifest names no format")
        if number > FORMAT:
            raise newer(f"it has format {number}, and this server reads formats up to {FORMAT}")
        return _parsed(Manifest, text, MANIFEST)

    def _whole(self, name: str, most: int) -> bytes:
        if self._size(name) > most:
            raise damaged(f"{name} has over {most:,} bytes")
        return b"".join(self.pieces(name))

    def _size(self, name: str) -> int:
        if (entry := self._entries.get(name)) is None:
            raise damaged(f"{quoted(name)} is missing")
        if entry.header_offset < 0:
            raise damaged("its beginning is cut off")
        # Python unpacks the other methods with no bound on what a single read yields.
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Invalid(
                "The archive was packed again, with a password or a method other than deflate. "
                "Send it as it was downloaded."
            )
        return entry.file_size


class _Bounded(io.FileIO):
    """`ZipFile` reads a zip's directory in one piece, and makes an object of each entry in it."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MOST_DIRECTORY:
            raise Invalid(_NO_ARCHIVE)
        return super().read(size)


@contextmanager
def reading(path: Path) -> Iterator[ArchiveReader]:
    with _Bounded(path) as file:
        is_zip = file.read(2) == b"PK"
        try:
            zipped = ZipFile(file)
        except (*_ZIP_DAMAGE, OSError, ValueError) as error:
            raise (
                damaged("it is not a whole zip file") if is_zip else Invalid(_NO_ARCHIVE)
            ) from error
        with zipped:
            yield ArchiveReader(zipped)


def _loaded(text: bytes, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(f"{place} is not JSON") from error


def _parsed(model: type[Model], text: bytes, place: str) -> Model:
    """A field that this release does not know is refused at any depth, since it would be lost."""
    try:
        return model.model_validate_json(text, extra="forbid")
    except ValidationError as error:
        for found in error.errors():
            if found["type"] == "extra_forbidden":
                raise newer(f"{place} has the field {quoted(str(found['loc'][-1]))}") from error
        raise damaged(f"in {place}, {in_words(error.errors())}") from error
