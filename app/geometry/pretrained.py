"""Find a pretrained model's files, by its name on the Hugging Face Hub or in a folder.

A name may end in a revision, as in `owner/name@commit`. Pools record their models in that form.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.errors import Unavailable
from app.geometry.inputs import MULTILINGUAL_MODEL, SECOND_TEXT_MODEL

ANSWER_SECONDS = 20
WEIGHTS = ("model.safetensors", "onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
COMMIT = re.compile("[0-9a-f]{40}")
SETTINGS = {SECOND_TEXT_MODEL: "SECOND_TEXT_MODEL", MULTILINGUAL_MODEL: "MULTILINGUAL_MODEL"}
# The default models are downloaded at these commits, so that a change on the Hub cannot change
# anyone's features. Stored pools depend on them, so an entry must never be changed or removed.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
# What to do when the library that runs the models is not installed.
MISSING_LIBRARY = (
    "Install onnxruntime, which on an Intel Mac or macOS 13 needs Python 3.13 or older"
)


class ModelUnavailable(Unavailable):
    pass


class UnfitModel(ValueError):
    """No network or folder would help: the name is wrong, or the model is of the wrong kind."""


@contextmanager
def loading(kind: str, model: str) -> Iterator[None]:
    """Import the model libraries and load a model inside this block.

    It turns their telemetry off. It also turns any failure into an error that names the cause and
    the cure, because these libraries raise plain Exceptions.
    """
    # Both libraries read their variable once, when they are first imported.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelUnavailable(
            f"The {kind} model {name_of(model)} could not be loaded: {cause}. "
            f"{_cure(kind, name_of(model), error)}."
        ) from error


def _cure(kind: str, name: str, error: Exception) -> str:
    if isinstance(error, ImportError):
        return MISSING_LIBRARY
    if isinstance(error, UnfitModel):
        return "Check the name, or choose another model"
    setting = SETTINGS.get(name, f"{kind.upper()}_MODEL")
    return (
        f"Let the server reach the Hugging Face Hub once, or set FEWLABEL_{setting} to a folder "
        "that holds the model"
    )


def name_of(model: str) -> str:
    """The model's name without its revision."""
    return model if _folder(model) else model.partition("@")[0]


def is_folder(model: str) -> bool:
    return _folder(model) is not None


def pinned(model: str, small_files: Sequence[str]) -> str:
    """Return `name@commit`, or a folder as it is. One of the small files tells the commit."""
    if _folder(model):
        model_file(model, small_files)
        return model
    revision = _revision(model) or ""
    if not COMMIT.fullmatch(revision):
        if not has_file(model, small_files):
            raise UnfitModel(f"the Hub has no {small_files[0]} under that name and revision")
        # The client keeps a model's files in a folder that is named for the commit.
        revision = next(filter(COMMIT.fullmatch, reversed(model_file(model, small_files).parts)))
    return f"{name_of(model)}@{revision}"


def model_file(model: str, names: Sequence[str]) -> Path:
    """Return the first of these files that the model has.

    If any of them was downloaded before, it is used without asking the Hub. So a model stays the
    same from one preparation to the next, and it works without a network.
    """
    found = at_hand(model, names)
    if found is None and (name := _on_hub(model, names)):
        from huggingface_hub import hf_hub_download

        found = Path(hf_hub_download(name_of(model), name, revision=_revision(model)))
    if found is None:
        raise FileNotFoundError(f"it has no {' or '.join(names)}")
    return found


def has_file(model: str, names: Sequence[str]) -> bool:
    """Whether the model has any of these files. None is downloaded."""
    if at_hand(model, names):
        return True
    try:
        return _on_hub(model, names) is not None
    except Exception:
        # Without a network, a model whose weights were downloaded is taken to be complete.
        if at_hand(model, WEIGHTS):
            return False
        raise


def optional_file(model: str, name: str) -> Path | None:
    return model_file(model, [name]) if has_file(model, [name]) else None


def model_folder(model: str, patterns: list[str]) -> Path:
    """Return a folder that has all of the model's files that match these patterns."""
    from huggingface_hub import snapshot_download

    return _folder(model) or Path(
        snapshot_download(name_of(model), revision=_revision(model), allow_patterns=patterns)
    )


def _folder(model: str) -> Path | None:
    folder = Path(model).expanduser()
    return folder if folder.is_dir() or folder.is_absolute() else None


def _revision(model: str) -> str | None:
    return model.partition("@")[2] or REVISIONS.get(model)


def at_hand(model: str, names: Sequence[str]) -> Path | None:
    if folder := _folder(model):
        return next((folder / name for name in names if (folder / name).is_file()), None)
    from huggingface_hub import try_to_load_from_cache

    repository, revision = name_of(model), _revision(model)
    paths = (try_to_load_from_cache(repository, name, revision=revision) for name in names)
    return next((Path(path) for path in paths if isinstance(path, str)), None)


def _on_hub(model: str, names: Sequence[str]) -> str | None:
    """A download retries for minutes if the Hub is out of reach, and this look fails at once."""
    if _folder(model):
        return None
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    for name in names:
        try:
            address = hf_hub_url(name_of(model), name, revision=_revision(model))
            get_hf_file_metadata(address, timeout=ANSWER_SECONDS)
        except errors.RevisionNotFoundError as error:
            raise UnfitModel("the Hub has no such revision of it") from error
        except errors.HfHubHTTPError as error:
            status = error.response.status_code
            if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403):
                raise UnfitModel("the Hub has no such model, or it needs a login") from error
            if status != 404:
                raise
        else:
            return name
    return None
