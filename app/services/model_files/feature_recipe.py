"""Name a pool's encoders and pretrained models so that another machine finds the same ones."""

from collections.abc import Mapping, Sequence
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from app.arrays import Array
from app.geometry.extra_views import Pass, ViewMaker, first_model
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import Offered
from app.geometry.pretrained import REVISIONS, ModelUnavailable, at_hand, is_folder
from app.geometry.text_models import ONNX_FILES, SAFETENSORS, SHARDED, TextModel
from app.services.model_files.model_format import (
    FeatureRecipe,
    Pretrained,
    TextReading,
    ViewPass,
    Weights,
)
from app.services.pools.model_checks import HUB_NAME
from app.tables.wording import quoted

# The first of these that a model has stands for it, unless it is run from its ONNX file.
TELLING_FILES = (*SAFETENSORS, "0_Transformer/model.safetensors", *SHARDED, "modules.json")


def recipe_of(featurizer: Featurizer, views: ViewMaker | None) -> FeatureRecipe:
    chosen = featurizer.choices(featurizer.kinds)
    text, images = first_model(featurizer), chosen.get("images", {}).get("image_model")
    return FeatureRecipe(
        encoders={kind: choice[f"{kind}.encoder"] for kind, choice in chosen.items()},
        text=_reading(text) if text else None,
        images=_named(images, TELLING_FILES) if images else None,
        views=[
            ViewPass(
                views=step.views,
                text=_reading(TextModel.from_json(step.model)) if step.model else None,
                passages=step.passages,
                column=step.column,
            )
            for step in (views.passes if views else [])
        ],
    )


def featurizer_for(
    recipe: FeatureRecipe, numbers: Mapping[str, Array], offered: Offered
) -> Featurizer:
    settings = {f"{kind}.encoder": name for kind, name in recipe.encoders.items()}
    if recipe.text is not None:
        model = _text_model(recipe.text, offered)
        settings |= {"text_model": model.name, "text.reading": model.to_json()}
    if recipe.images is not None:
        settings["image_model"] = _located(recipe.images, "IMAGE", offered)
    named = {name: np.array([value]) for name, value in settings.items()}
    return Featurizer({**numbers, **named}, complete=True)


def view_maker_for(
    recipe: FeatureRecipe, numbers: Mapping[str, Array], offered: Offered
) -> ViewMaker | None:
    passes = []
    for step in recipe.views:
        is_first = step.text is None or step.text == recipe.text
        model = step.text and _text_model(step.text, offered, "TEXT" if is_first else "SECOND_TEXT")
        passes.append(
            Pass(step.views, model.to_json() if model else "", step.passages, step.column)
        )
    return ViewMaker.fitted(passes, numbers) if passes else None


def _reading(model: TextModel) -> TextReading:
    named = _named(model.name, ONNX_FILES if model.runner == "onnx" else TELLING_FILES)
    return TextReading(
        model=named, runner=model.runner, prefix=model.prefix, first_token=model.first_token
    )


def _named(model: str, files: Sequence[str]) -> Pretrained:
    found = ((file, path) for file in files if (path := at_hand(model, [file])))
    weights = next((Weights(file=file, sha256=_digest(path)) for file, path in found), None)
    if not is_folder(model):
        name, _, revision = model.partition("@")
        return Pretrained(
            name=name, revision=revision or REVISIONS.get(name), on_hub=True, weights=weights
        )
    if weights is None:
        raise ModelUnavailable(
            f"The pool's pretrained model is no longer in the folder {model}. Put it back."
        )
    return Pretrained(name=Path(model).name, on_hub=False, weights=weights)


def _text_model(reading: TextReading, offered: Offered, setting: str = "TEXT") -> TextModel:
    if reading.runner == "torch" and not find_spec("sentence_transformers"):
        raise ModelUnavailable(
            f"The pool ran the text model {quoted(reading.model.name)} on torch. "
            "Install fewlabel's `torch` extra here too."
        )
    name = _located(reading.model, setting, offered)
    return TextModel(name, reading.runner, reading.prefix, reading.first_token)


def _located(model: Pretrained, setting: str, offered: Offered) -> str:
    """A folder of the settings that has the same weights, or else the model's name on the Hub.

    Only the settings can name a folder, so that no model file can read this machine's disk.
    """
    folders = [each for each in vars(offered).values() if isinstance(each, str) and is_folder(each)]
    if (weights := model.weights) is not None:
        for folder in folders:
            if (path := at_hand(folder, [weights.file])) and _digest(path) == weights.sha256:
                return folder
    name = f"{model.name}@{model.revision}" if model.revision else model.name
    if model.on_hub and HUB_NAME.fullmatch(name) and not is_folder(name):
        return name
    raise ModelUnavailable(
        f"The pool read its rows with the pretrained model in a folder {quoted(model.name)}, and "
        f"no setting here names a folder with the same weights. Copy that folder, and set "
        f"FEWLABEL_{setting}_MODEL to it."
    )


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, sha256).hexdigest()
