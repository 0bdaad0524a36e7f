"""These use the real model, which is downloaded once."""

import numpy as np
import pytest

from app.errors import Unavailable
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import TEXT_MODEL, Inputs, Recipe
from app.geometry.prepare import prepare
from app.geometry.pretrained import model_file
from app.geometry.sentences import WEIGHT_FILES, encode_texts
from tests.geometry.samples import most_alike

pytestmark = pytest.mark.slow

# Each pair shares a meaning and no word.
TEXTS = [
    "My card was stolen",
    "A thief took the wallet",
    "It will rain tomorrow",
    "Expect wet weather this week",
    "Puppies love bones",
    "Dogs enjoy chewing",
]
POOL = Inputs(len(TEXTS), texts=TEXTS)


def test_by_default_texts_are_compared_by_meaning():
    pool = prepare(POOL, Recipe())
    assert most_alike(pool.geometry.points) == [1, 0, 3, 2, 5, 4]
    assert (pool.encoder, pool.warnings) == ("neural", [])

    featurizer = Featurizer.from_arrays(pool.featurizer.to_arrays())
    new = featurizer.transform(Inputs(1, texts=["Storms are forecast"]))
    assert (pool.geometry.points @ new[0]).argmax() in (2, 3)


def test_a_text_gets_its_own_vector_whatever_its_company():
    texts = ["", *TEXTS, "word " * 40_000, "\U0001f389" * 5_000, TEXTS[0]]
    together = encode_texts(texts, TEXT_MODEL).astype(float)
    for text, vector in zip(texts, together, strict=True):
        assert encode_texts([text], TEXT_MODEL)[0] @ vector > 0.97


def test_a_model_loads_from_a_folder(tmp_path):
    (tmp_path / "tokenizer.json").symlink_to(model_file(TEXT_MODEL, ["tokenizer.json"]))
    (tmp_path / "model.onnx").symlink_to(model_file(TEXT_MODEL, WEIGHT_FILES))
    assert np.array_equal(encode_texts(TEXTS, str(tmp_path)), encode_texts(TEXTS, TEXT_MODEL))


def test_without_the_model_auto_uses_tfidf_and_neural_fails(tmp_path):
    pool = prepare(POOL, Recipe(text_model=str(tmp_path)))
    assert pool.encoder == "tfidf"
    assert "no tokenizer.json" in pool.warnings[0]
    with pytest.raises(Unavailable, match=r"no tokenizer\.json.*FEWLABEL_TEXT_MODEL"):
        prepare(POOL, Recipe("neural", text_model=str(tmp_path)))
