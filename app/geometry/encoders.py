"""Choose how text and images are encoded, and fall back when the best way is closed."""

from dataclasses import replace
from typing import NamedTuple

from app.arrays import Floats
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import TEXT_MODEL, Inputs, Recipe
from app.geometry.matrices import sample_rows
from app.geometry.parallel import Workers
from app.geometry.pretrained import ModelUnavailable

BY_WORDS = "Texts are compared by their words (tf-idf), which is less accurate than by meaning."
BY_PIXELS = "Images are compared by their pixels, which is less accurate than by what they show."
NOT_ENGLISH = (
    "Most of the text is not in the Latin script, and the default text model knows only English. "
    "Set FEWLABEL_TEXT_MODEL to a multilingual model."
)


class Encoded(NamedTuple):
    points: Floats
    featurizer: Featurizer
    encoder: str
    warnings: list[str]


def encode(inputs: Inputs, recipe: Recipe, workers: Workers) -> Encoded:
    def by(encoder: str, *warnings: str) -> Encoded:
        models = (recipe.text_model, recipe.image_model) if encoder == "neural" else ("", "")
        featurizer = Featurizer.unfitted(*models, recipe.seed)
        values = replace(inputs, pixels=True) if encoder == "pixels" else inputs
        return Encoded(featurizer.transform(values, workers), featurizer, encoder, list(warnings))

    has_media = inputs.texts is not None or inputs.images is not None
    if recipe.encoder != "auto" or inputs.vectors is not None or not has_media:
        return by(recipe.encoder)
    if recipe.text_model == TEXT_MODEL and _is_other_script(inputs):
        return by("tfidf", f"{BY_WORDS} {NOT_ENGLISH}")
    try:
        return by("neural")
    except ModelUnavailable as problem:
        encoder, warning = ("tfidf", BY_WORDS) if inputs.images is None else ("pixels", BY_PIXELS)
        return by(encoder, f"{warning} {problem}")


def _is_other_script(inputs: Inputs) -> bool:
    if inputs.texts is None:
        return False
    sample = "".join(inputs.texts[row][:200] for row in sample_rows(inputs.rows, 1_000, 0))
    letters = [letter for letter in sample if letter.isalpha()]
    greek = "\u0370"  # the first script after Latin in Unicode
    return 2 * sum(letter >= greek for letter in letters) > len(letters)
