"""Choose a pool's encoders, and fall back on plainer ones when a pretrained model cannot serve."""

from dataclasses import replace
from typing import NamedTuple

from app.arrays import Floats
from app.geometry.encoders import ENCODERS, Kind, encoder_named, name_for
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import Inputs, Recipe
from app.geometry.parallel import Workers
from app.geometry.pretrained import ModelUnavailable

# The value of the `encoder` option that `auto` tries first.
PREFERRED = "neural"


class Encoded(NamedTuple):
    points: Floats
    featurizer: Featurizer
    encoder: str  # The value of the `encoder` option that was used in the end.
    warnings: list[str]


def encode(inputs: Inputs, recipe: Recipe, workers: Workers) -> Encoded:
    def encode_with(option: str, *warnings: str) -> Encoded:
        featurizer = Featurizer.unfitted(replace(recipe, encoder=option))
        return Encoded(featurizer.transform(inputs, workers), featurizer, option, list(warnings))

    def fall_back(kind: Kind, reason: object) -> Encoded:
        plain = name_for(kind, "auto")
        warning = f"{encoder_named(plain).fallback_warning} {reason}"
        return encode_with(ENCODERS[plain].option, warning)

    kinds = [
        kind for kind in inputs.kinds if ENCODERS[name_for(kind, PREFERRED)].option == PREFERRED
    ]
    if recipe.encoder != "auto" or not kinds:
        return encode_with(recipe.encoder)
    for kind in kinds:
        if objection := encoder_named(name_for(kind, PREFERRED)).objection(inputs, recipe):
            return fall_back(kind, objection)
    try:
        return encode_with(PREFERRED)
    except ModelUnavailable as problem:
        return fall_back(kinds[-1], problem)
