"""Find a pretrained model's files, by its name on the Hugging Face Hub or in a folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from app.errors import Unavailable

ANSWER_SECONDS = 20
# The default models are downloaded at these commits, so that a change on the Hub cannot change
# anyone's features. Stored pools depend on them, so an entry must never be changed or removed.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
# What to do when the library that runs the models is not installed.
MISSING_LIBRARY = (
    "Install onnxruntime, which on an Intel Mac or macOS 13 needs Python 3.13 or older"
)


class ModelUnavailable(Unavailable):
    pass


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
        cure = (
            MISSING_LIBRARY
            if isinstance(error, ImportError)
            else "Let the server reach the Hugging Face Hub once, or set "
            f"FEWLABEL_{kind.upper()}_MODEL to a folder that holds the model"
        )
        raise ModelUnavailable(
            f"The {kind} model {model} could not be loaded: {cause}. {cure}."
        ) from error


def model_file(model: str, names: Sequence[str]) -> Path:
    """Return the first of these files that the model has.

    If any of them was downloaded before, it is used without asking the Hub. So a model stays the
    same from one preparation to the next, and it works without a network.
    """
    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        found = next((folder / name for name in names if (folder / name).is_file()), None)
    else:
        found = _cached(model, names) or _downloaded(model, names)
    if found is None:
        raise FileNotFoundError(f"it has no {' or '.join(names)}")
    return found


def _cached(model: str, names: Sequence[str]) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    paths = (try_to_load_from_cache(model, name, revision=REVISIONS.get(model)) for name in names)
    return next((Path(path) for path in paths if isinstance(path, str)), None)


def _downloaded(model: str, names: Sequence[str]) -> Path | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    revision = REVISIONS.get(model)
    for name in names:
        with suppress(RemoteEntryNotFoundError):
            # The download retries for minutes if the Hub is out of reach. This call fails at once.
            get_hf_file_metadata(hf_hub_url(model, name, revision=revision), timeout=ANSWER_SECONDS)
            return Path(hf_hub_download(model, name, revision=revision))
    return None
