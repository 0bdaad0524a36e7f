"""Find a pretrained model's files, by its name on the Hugging Face Hub or in a folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from app.errors import Unavailable

ANSWER_SECONDS = 20


class ModelUnavailable(Unavailable):
    pass


@contextmanager
def loading(kind: str, model: str) -> Iterator[None]:
    """Name the cause and the cure of any failure. The model libraries raise bare Exceptions."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        cure = (
            "Install fewlabel with its `vision` extra"
            if kind == "image" and isinstance(error, ImportError)
            else "Let the server reach the Hugging Face Hub once, or set "
            f"FEWLABEL_{kind.upper()}_MODEL to a folder that holds the model"
        )
        raise ModelUnavailable(
            f"The {kind} model {model} could not be loaded: {cause}. {cure}."
        ) from error


def model_file(model: str, names: Sequence[str]) -> Path:
    """The first of these files that the model has.

    One that was downloaded before is used without asking the Hub, so that it stays the same.
    """
    from huggingface_hub import (
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )
    from huggingface_hub.errors import RemoteEntryNotFoundError

    folder = Path(model).expanduser()
    if folder.is_dir() or folder.is_absolute():
        for name in names:
            if (folder / name).is_file():
                return folder / name
    else:
        for name in names:
            cached = try_to_load_from_cache(model, name)
            if isinstance(cached, str):
                return Path(cached)
            if cached is None:  # otherwise the cache knows that there is no such file
                with suppress(RemoteEntryNotFoundError):
                    # The download itself retries for minutes when the Hub is out of reach.
                    get_hf_file_metadata(hf_hub_url(model, name), timeout=ANSWER_SECONDS)
                    return Path(hf_hub_download(model, name))
    raise FileNotFoundError(f"it has no {' or '.join(names)}")
