"""The encoders for text, which compare texts either by their spelling or by their meaning."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Floats
from app.geometry.blocks import as_type
from app.geometry.character_grams import CharacterTfidf
from app.geometry.encoders.encoder import Encoder, Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import COLUMN_BREAK, Inputs
from app.geometry.parallel import Workers
from app.geometry.sentences import encode_texts
from app.geometry.text_models import TextModel
from app.geometry.words import Tfidf


class SpellingEncoder(Encoder):
    """Weighs a text's words and character n-grams by tf-idf, with terms learned from the pool."""

    fallback_warning = (
        "Texts are compared by their words and character n-grams (tf-idf), which is less "
        "accurate than by meaning."
    )

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        assert inputs.texts is not None
        # Half precision keeps the two as small as one model's vectors.
        words, grams = (
            as_type(tfidf_vectors(name, kind, inputs.texts, parts, workers), np.float16)
            for name, kind in (("tfidf", Tfidf), ("grams", CharacterTfidf))
        )
        return Encoding(lambda rows: np.hstack([words[rows], grams[rows]]))


class PassageEncoder(Encoder):
    """Runs the pool's text model on a text's first passage, in which each column has a share."""

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        assert inputs.texts is not None
        model = TextModel.from_json(parts.setting("text.reading"))
        return Encoding(encode_texts(inputs.texts, model, workers)[0].__getitem__)


class TfidfEncoder(Encoder):
    """Serves the pools that version 0.1.0 prepared by their words alone."""

    fallback_warning = (
        "Texts are compared by their words (tf-idf), which is less accurate than by meaning."
    )

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        return Encoding(tfidf_vectors("tfidf", Tfidf, _joined(inputs), parts, workers).__getitem__)


class SentenceEncoder(Encoder):
    """Serves the pools that version 0.1.0 prepared with an ONNX file, one column after another."""

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        model = TextModel(parts.setting("text_model"))
        return Encoding(encode_texts(_joined(inputs), model, workers)[0].__getitem__)


def tfidf_vectors(
    name: str, kind: type[Tfidf], texts: Sequence[str], parts: FittedParts, workers: Workers
) -> Floats:
    workers.progress(kind.stage, 0.0)

    def fit() -> Tfidf:
        return kind.fit([texts[row] for row in parts.sample(len(texts), kind.width)], parts.seed)

    return parts.fit_once(name, kind, fit).transform(texts, workers.progress)


def _joined(inputs: Inputs) -> list[str]:
    assert inputs.texts is not None
    return ["\n".join(filter(None, text.split(COLUMN_BREAK))) for text in inputs.texts]
