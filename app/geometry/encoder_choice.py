"""Choose an encoder and a model for each kind of input, and fall back when no model can serve."""

from typing import NamedTuple, TypeAlias

from app.arrays import Floats
from app.geometry.encoders import ENCODERS, Kind, encoder_named, name_for
from app.geometry.featurizer import MODEL_SETTINGS, Featurizer
from app.geometry.inputs import MULTILINGUAL_MODEL, Inputs, Recipe
from app.geometry.languages import MULTILINGUAL, in_words, lacking, languages_of
from app.geometry.parallel import Workers
from app.geometry.pretrained import ModelUnavailable, loading, pinned
from app.geometry.text_models import text_model

# The value of the `encoder` option that `auto` tries first.
PREFERRED = "neural"

# The featurizer's settings for one kind of input, such as its encoder and its model.
Choice: TypeAlias = dict[str, str]


class Encoded(NamedTuple):
    points: Floats
    featurizer: Featurizer
    encoder: str  # The value of the `encoder` option that was used in the end.
    warnings: list[str]
    languages: list[str]


def encode(inputs: Inputs, recipe: Recipe, workers: Workers) -> Encoded:
    """Each kind of input chooses and falls back on its own."""
    languages = languages_of(inputs.texts or []) if "text" in inputs.kinds else []
    featurizer = Featurizer.unfitted(recipe)
    if "images" in inputs.kinds:
        featurizer.choose({"image_side": str(recipe.offered.image_side or 0)})

    def encoded(kind: Kind, choice: Choice) -> tuple[Floats, float]:
        featurizer.choose(choice)
        return featurizer.encode(kind, inputs, workers)

    def encoded_somehow(kind: Kind) -> tuple[Floats, float]:
        if kind in recipe.kept:  # If its model is gone, the pool fails and says so.
            return encoded(kind, recipe.kept[kind])
        if kind == "table" and "images" in inputs.kinds:  # `pixels` is meant for the images.
            return encoded(kind, {"table.encoder": name_for(kind, "auto")})
        try:
            return encoded(kind, _choice(kind, recipe, languages))
        except ModelUnavailable as problem:
            is_named = recipe.text_model if kind == "text" else recipe.image_model
            if recipe.encoder == PREFERRED or is_named:
                raise
            return encoded(kind, _fallback(kind, problem))

    encodings = [encoded_somehow(kind) for kind in inputs.kinds]
    choices = featurizer.choices(inputs.kinds)
    warnings = [why for kind, made in choices.items() if (why := made.get(f"{kind}.fallback"))]
    if model := choices.get("text", {}).get("text_model"):
        warnings += _unknown_languages(model, languages)
    options = [ENCODERS[made[f"{kind}.encoder"]].option for kind, made in choices.items()]
    option = recipe.encoder if recipe.encoder != "auto" else next(iter(options), "auto")
    return Encoded(featurizer.joined(inputs, encodings), featurizer, option, warnings, languages)


def _choice(kind: Kind, recipe: Recipe, languages: list[str]) -> Choice:
    name = name_for(kind, recipe.encoder)
    if ENCODERS[name].option != recipe.encoder:
        name = name_for(kind, PREFERRED)
    choice = {f"{kind}.encoder": name}
    if ENCODERS[name].option != PREFERRED:
        return choice
    if kind == "images":
        wanted = recipe.image_model or recipe.offered.image_model
        with loading("image", wanted):
            return choice | {"image_model": pinned(wanted, ["config.json"])}
    model = text_model(recipe.text_model or _model_for(languages, recipe))
    return choice | {"text_model": model.name, "text.reading": model.to_json()}


def _model_for(languages: list[str], recipe: Recipe) -> str:
    """The server's text model, unless that is known to lack one of the pool's languages."""
    usual, multilingual = recipe.offered.text_model, recipe.offered.multilingual_model
    if not lacking(usual, languages):
        return usual
    if recipe.encoder == "auto" and languages[0] in lacking(multilingual, languages):
        raise ModelUnavailable(
            f"The texts are in {in_words(languages[:1])}, which the server's models do not know. "
            "Set the pool's text_model to one that does."
        )
    return multilingual


def _unknown_languages(model: str, languages: list[str]) -> list[str]:
    if not (unknown := lacking(model, languages)):
        return []
    better = MULTILINGUAL_MODEL if MULTILINGUAL.issuperset(unknown) else "a model that does"
    return [
        f"The pool has texts in {in_words(unknown)}, which its text model does not know. "
        f"Set text_model to {better}."
    ]


def _fallback(kind: Kind, problem: ModelUnavailable) -> Choice:
    plain = name_for(kind, "auto")
    warning = f"{encoder_named(plain).fallback_warning} {problem}"
    return {f"{kind}.encoder": plain, f"{kind}.fallback": warning, MODEL_SETTINGS[kind]: ""}
