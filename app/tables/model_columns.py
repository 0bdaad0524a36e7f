"""The columns that hold another model's labels and its confidence in them."""

from collections.abc import Iterable

from pydantic import BaseModel

from app.tables.column_names import words_of
from app.tables.detail_columns import exported_details
from app.tables.table import Table

_PREDICTION_WORDS = {"prediction", "predictions", "predicted", "pred", "preds", "yhat"}
# These name a model's labels only together with one of `_LABEL_WORDS`, as in llm_label.
_MODEL_WORDS = {"model", "machine", "llm", "gpt", "ai", "classifier"}
_LABEL_WORDS = {"label", "labels"}
_CONFIDENCE_WORDS = {"confidence", "conf", "probability", "prob", "proba"}
_MOST_LABELS = 1_000


class ModelColumns(BaseModel):
    """By position."""

    prediction: int
    confidence: int | None = None


def places_of(models: Iterable[ModelColumns]) -> set[int]:
    return {at for each in models for at in (each.prediction, each.confidence) if at is not None}


def obvious_models(table: Table) -> list[ModelColumns]:
    """The columns whose names and values leave little doubt. They are only ever suggested."""
    lists = {at for at, nested in table.fields.items() if nested.is_list}
    unfit = lists | exported_details(table.columns)
    single = [at for at in range(len(table.columns)) if at not in unfit]
    predictions = [at for at in single if _holds_predictions(table, at)]
    numbers = [at for at in single if at not in predictions and _could_be_confidence(table, at)]
    named = [at for at in numbers if _CONFIDENCE_WORDS.intersection(_words(table, at))]
    models = []
    for at in predictions:
        own = [each for each in numbers if _model_name(table, each) == _model_name(table, at)]
        # A bare "score" may be anything, so it needs the model's name or a word of prediction.
        own = [each for each in own if each in named or _words(table, each) != ["score"]]
        rivals = [
            each for each in predictions if _model_name(table, each) == _model_name(table, at)
        ]
        if not own and len(predictions) == 1:
            own = [each for each in named if not _model_name(table, each)]
        is_clear = len(own) == len(rivals) == 1
        models.append(ModelColumns(prediction=at, confidence=own[0] if is_clear else None))
    return models


def _words(table: Table, at: int) -> list[str]:
    return words_of(table.columns[at])


def _model_name(table: Table, at: int) -> list[str]:
    """What sets the column apart from those of other models: "bert" in bert_prediction."""
    common = _PREDICTION_WORDS | _LABEL_WORDS | _CONFIDENCE_WORDS | {"score", "class", "y"}
    return [word for word in _words(table, at) if word not in common]


def _holds_predictions(table: Table, at: int) -> bool:
    words, profile = set(_words(table, at)), table.profiles[at]
    is_named = bool(words & _PREDICTION_WORDS or (words & _MODEL_WORDS and words & _LABEL_WORDS))
    is_parent = is_named and any(nested.parent == at for nested in table.fields.values())
    repeats = 0 < profile.distinct <= min(_MOST_LABELS, profile.sampled - 1)
    is_other = words & (_CONFIDENCE_WORDS | {"score", "id", "date", "time"})
    return is_named and repeats and not (is_parent or is_other or profile.fractional)


def _could_be_confidence(table: Table, at: int) -> bool:
    words, profile = set(_words(table, at)), table.profiles[at]
    if not words & (_CONFIDENCE_WORDS | {"score"}) or profile.low is None or profile.high is None:
        return False
    is_scaled = profile.low >= 0 and (profile.high <= 1 or 20 < profile.high <= 100)
    return is_scaled and 2 * profile.numbers > profile.filled - profile.gaps
