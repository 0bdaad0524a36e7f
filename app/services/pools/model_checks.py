"""Refuse a pool's `text_model` or `image_model` at once, before anything is stored or changed."""

import re

from app.definition.options import PoolOptions
from app.errors import Invalid
from app.settings import Settings

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@[\w.-]+)?", re.ASCII)


def check_models(
    options: PoolOptions, settings: Settings, before: PoolOptions | None = None
) -> None:
    """Only the models' small files are fetched. One that the pool had `before` is not checked."""
    for option in ("text_model", "image_model"):
        name = getattr(options, option)
        if name and name != getattr(before, option, None):
            _check(option, name, settings)


def _check(option: str, name: str, settings: Settings) -> None:
    from app.geometry.pretrained import ModelUnavailable, is_folder
    from app.geometry.text_models import text_model
    from app.geometry.vision_transformer import config_of

    # Only the server's settings may name a folder, so that no request can read its disk.
    if name not in vars(settings.offered).values() and (
        not HUB_NAME.fullmatch(name) or is_folder(name)
    ):
        raise Invalid(
            f"{option} takes a model's name on the Hugging Face Hub, written as owner/name, or one "
            "that the server's settings offer. Only those settings can name a folder."
        )
    try:
        (text_model if option == "text_model" else config_of)(name)
    except ModelUnavailable as problem:
        raise Invalid(str(problem)) from problem
