"""A trained model as a zip of JSON and `.npy` files, written and read. Nothing in it is code."""

import json
import math
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from pydantic import ValidationError

from app.arrays import Array
from app.definition.options import in_words
from app.errors import Invalid, TooLarge
from app.geometry.encoders import ENCODERS
from app.learners import classifier_arrays
from app.learners.tasks import TASKS
from app.limits import Limits
from app.services.model_files.expected_file import definition_for, expected_by, labels_of
from app.services.model_files.feature_recipe import featurizer_for, recipe_of, view_maker_for
from app.services.model_files.model_card import card_text
from app.services.model_files.model_format import (
    CARD,
    FORMAT,
    MANIFEST,
    WHAT,
    Card,
    ListedArray,
    Manifest,
)
from app.services.model_files.trained_model import TrainedModel
from app.settings import Settings
from app.tables.repacked_zips import files_beside
from app.tables.wording import quoted

FEATURES, VIEWS, CLASSIFIER = "features/", "views/", "classifier/"
MOST_MANIFEST_BYTES = 2**25
_ENCRYPTED = 0x1
_NO_MODEL = (
    "The model is not a fewlabel model. Give the model.zip from a pool's Download page first, "
    "and then the file of rows."
)
# OSError is what a seek before the start of the file raises.
_ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OSError)


def write_model(path: Path, model: TrainedModel, card: Card) -> None:
    described, own = classifier_arrays.taken_apart(model.classifier)
    folders = {
        FEATURES: model.featurizer.parts.numbers,
        VIEWS: model.view_maker.numbers if model.view_maker else {},
        CLASSIFIER: own,
    }
    arrays = {at + name: array for at, held in folders.items() for name, array in held.items()}
    manifest = Manifest(
        what=WHAT,
        format=FORMAT,
        fewlabel=version("fewlabel"),
        kind=classifier_arrays.kind_of(model.classifier),
        task=model.definition.task_name,
        labels=labels_of(model.definition),
        label_separator=model.definition.separator,
        card=card,
        input=expected_by(model.definition),
        features=recipe_of(model.featurizer, model.view_maker),
        classifier=described,
        arrays={n: ListedArray(dtype=a.dtype.name, shape=list(a.shape)) for n, a in arrays.items()},
    )
    unused = {"label_separator"} if manifest.label_separator is None else None
    with ZipFile(path, "w", ZIP_DEFLATED) as zipped:
        zipped.writestr(CARD, card_text(manifest))
        zipped.writestr(MANIFEST, manifest.model_dump_json(indent=2, exclude=unused))
        for name, array in arrays.items():
            # They are stored as they are, since packing floats is slow and saves little.
            entry = ZipInfo(f"{name}.npy", zipped.getinfo(MANIFEST).date_time)
            entry.external_attr = zipped.getinfo(MANIFEST).external_attr
            with zipped.open(entry, "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


def read_model(path: Path, settings: Settings) -> TrainedModel:
    """The file may come from anyone. One that is not sound is refused, with the cause."""
    with path.open("rb") as file:
        files = _Files(_opened(file))
        manifest = _manifest(files)
        _check_known(manifest)
        names = [f"{name}.npy" for name in manifest.arrays]
        _check_size(sum(files.entry(name).file_size for name in names), path, settings.limits)
        arrays = {name: _array(files, name, listed) for name, listed in manifest.arrays.items()}
    recipe, classes = manifest.features, len(manifest.labels)
    with fitting_together():
        return TrainedModel(
            definition_for(
                manifest.input, manifest.labels, manifest.task, manifest.label_separator
            ),
            featurizer_for(recipe, _within(FEATURES, arrays), settings.offered),
            view_maker_for(recipe, _within(VIEWS, arrays), settings.offered),
            classifier_arrays.put_together(
                manifest.kind, classes, manifest.classifier, _within(CLASSIFIER, arrays)
            ),
        )


@contextmanager
def fitting_together() -> Iterator[None]:
    """Files that are each sound may still not be parts of one model, if someone has edited them."""
    try:
        yield
    except KeyError as error:
        raise _damaged(f"it lacks the part {quoted(str(error.args[0]))}") from error
    except (IndexError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise _damaged(f"its parts do not fit together ({str(error)[:200]})") from error


def _damaged(cause: str) -> Invalid:
    return Invalid(f"The model is damaged: {cause.rstrip('.')}. Download it again.")


def _newer(cause: str) -> Invalid:
    return Invalid(
        f"The model is from a newer fewlabel than this {version('fewlabel')}: {cause}. "
        "Upgrade fewlabel to use it."
    )


def _opened(file: IO[bytes]) -> ZipFile:
    is_zip = file.read(2) == b"PK"
    try:
        return ZipFile(file)
    except (*_ZIP_DAMAGE, ValueError) as error:
        raise (_damaged("it is not a whole zip file") if is_zip else Invalid(_NO_MODEL)) from error


class _Files:
    """They are in a folder of the zip if someone has unpacked them and zipped them again."""

    def __init__(self, zipped: ZipFile) -> None:
        self._zip, self._entries = zipped, files_beside(zipped, MANIFEST, "model")
        if not self._entries:
            raise (
                _damaged(f"it has no {MANIFEST}")
                if CARD in zipped.namelist()
                else Invalid(_NO_MODEL)
            )

    def entry(self, name: str) -> ZipInfo:
        if (entry := self._entries.get(name)) is None:
            raise _damaged(f"{quoted(name)} is missing")
        # Only with these two methods does Python keep each read within a bound.
        if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise Invalid(
                "The model was zipped again, with a password or a method other than deflate. "
                "Use it as it was downloaded."
            )
        return entry

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """The zip's own checksum is compared as the file's last byte is read."""
        try:
            with self._zip.open(self.entry(name)) as file:
                yield file
        except _ZIP_DAMAGE as error:
            raise _damaged(f"{quoted(name)} cannot be unpacked, or fails its checksum") from error


def _manifest(files: _Files) -> Manifest:
    if (size := files.entry(MANIFEST).file_size) > MOST_MANIFEST_BYTES:
        raise _damaged(f"{MANIFEST} has over {MOST_MANIFEST_BYTES:,} bytes")
    with files.open(MANIFEST) as file:
        text = file.read(size)
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(f"{MANIFEST} is not JSON") from error
    if not isinstance(found, dict) or found.get("what") != WHAT:
        raise Invalid(_NO_MODEL)
    if type(number := found.get("format")) is not int or number < 1:
        raise _damaged(f"{MANIFEST} names no format")
    if number > FORMAT:
        raise _newer(f"it has format {number}, and this one reads formats up to {FORMAT}")
    # The fields of another kind may not fit this release's, and that is no damage.
    if isinstance(kind := found.get("kind"), str) and kind not in classifier_arrays.KINDS:
        raise _newer(f"it has the kind {quoted(kind)}")
    try:
        return Manifest.model_validate(found)
    except ValidationError as error:
        if unknown := [e["loc"][-1] for e in error.errors() if e["type"] == "extra_forbidden"]:
            raise _newer(f"it has the field {quoted(str(unknown[0]))}") from error
        raise _damaged(f"in {MANIFEST}, {in_words(error.errors())}") from error


def _check_known(manifest: Manifest) -> None:
    named: list[tuple[str, str, Container[str]]] = [
        ("task", manifest.task, TASKS),
        *(("encoder", name, ENCODERS) for name in manifest.features.encoders.values()),
    ]
    for what, name, known in named:
        if name not in known:
            raise _newer(f"it has the {what} {quoted(name)}")
    if classifier_arrays.KINDS[manifest.kind].task != manifest.task:
        raise _damaged(f"a model of the kind {manifest.kind} cannot do the task {manifest.task}")
    if any(ENCODERS[name].reads != kind for kind, name in manifest.features.encoders.items()):
        raise _damaged("it gives an encoder a kind of input that it cannot read")


def _check_size(unpacked: int, path: Path, limits: Limits) -> None:
    try:
        limits.check_unpacked(unpacked, path.stat().st_size)
    except TooLarge as error:
        is_large = unpacked > limits.max_unpacked_bytes
        limit = "max_unpacked_bytes" if is_large else "max_unpack_ratio"
        raise TooLarge(
            f"The model unpacks to {unpacked:,} bytes, which is more than FEWLABEL_{limit.upper()} "
            f"({getattr(limits, limit):,}) allows. Raise that if you trust the file."
        ) from error


def _array(files: _Files, name: str, listed: ListedArray) -> Array:
    """Its header is checked first, since numpy would set aside whatever memory that asks for."""
    place = f"{name}.npy"
    with files.open(place) as file:
        try:
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
        except (BadZipFile, zlib.error):
            raise
        except Exception as error:  # numpy lets through whatever Python's own parser raises.
            raise _damaged(f"{quoted(place)} does not begin as an array does") from error
        if dtype.kind not in "biuf":
            raise _damaged(f"{quoted(place)} holds something other than numbers")
        size = file.tell() + math.prod(shape) * dtype.itemsize
        if (dtype.name, list(shape), size) != (
            listed.dtype,
            listed.shape,
            files.entry(place).file_size,
        ):
            raise _damaged(f"{quoted(place)} is not the array that {MANIFEST} lists")
    with files.open(place) as file, fitting_together():
        array: Array = npy.read_array(file, allow_pickle=False)
        return array


def _within(folder: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(folder): a for name, a in arrays.items() if name.startswith(folder)}
