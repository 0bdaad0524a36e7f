"""How texts become a model's vectors. One test uses the real model, which is downloaded once."""

import json

import numpy as np
import pytest

from app.errors import Unavailable
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import COLUMN_BREAK, TEXT_MODEL, Inputs, Recipe
from app.geometry.prepare import prepare
from app.geometry.pretrained import REVISIONS, ModelUnavailable, model_file
from app.geometry.sentences import encode_texts, fair_shares
from app.geometry.text_models import ONNX_FILES, TextModel, text_model
from app.geometry.text_transformer import load_text_model
from tests.geometry.samples import most_alike
from tests.support.text_models import tiny_model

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
WORDS = ["cat", "dog", "filler", "query"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return text_model(tiny_model(tmp_path_factory.mktemp("model"), WORDS))


@pytest.mark.slow
def test_the_default_model_compares_meanings_whatever_the_batch(tmp_path):
    pool = prepare(POOL, Recipe())
    assert most_alike(pool.geometry.points) == [1, 0, 3, 2, 5, 4]
    assert (pool.languages, pool.warnings) == (["en"], [])
    assert pool.resolved["text_model"] == f"{TEXT_MODEL}@{REVISIONS[TEXT_MODEL]}"
    featurizer = Featurizer.from_arrays(pool.featurizer.to_arrays())
    new = featurizer.transform(Inputs(1, texts=["Storms are forecast"]))
    assert (pool.geometry.points @ new[0]).argmax() in (2, 3)

    (tmp_path / "tokenizer.json").symlink_to(model_file(TEXT_MODEL, ["tokenizer.json"]))
    (tmp_path / "model.onnx").symlink_to(model_file(TEXT_MODEL, ONNX_FILES))
    in_folder = text_model(str(tmp_path))
    alone = [encode_texts([text], in_folder)[0][0] for text in TEXTS]
    assert np.array_equal(alone, encode_texts(TEXTS, text_model(TEXT_MODEL))[0])


@pytest.mark.parametrize("passages", [1, 4])
def test_a_text_gets_the_same_vectors_in_any_company(model, passages):
    texts = ["", "cat", COLUMN_BREAK, "dog cat " * 40_000, "\U0001f389" * 5_000, "cat", "\u200b"]
    last, middle = encode_texts(texts, model, passages=passages, layers=2)
    assert np.isfinite(last).all() and not np.array_equal(last, middle)
    for row, text in enumerate(texts):
        alone = encode_texts([text], model, passages=passages, layers=2)
        assert np.array_equal(np.vstack(alone), [last[row], middle[row]])


@pytest.mark.parametrize(
    ("passages", "place", "is_read"),
    [(1, 126, True), (1, 127, False), (4, 480, True), (4, 481, False)],
)
def test_a_text_is_read_up_to_the_limit(model, passages, place, is_read):
    texts = [f"{'filler ' * (place - 1)}{word}{' filler' * 200}" for word in ("cat", "dog")]
    cat, dog = encode_texts(texts, model, passages=passages)[0]
    assert np.array_equal(cat, dog) != is_read


def test_a_long_column_leaves_room_for_the_next(model):
    texts = [f"{'filler ' * 5_000}{COLUMN_BREAK}{word}" for word in ("cat", "dog")]
    cat, dog = encode_texts(texts, model)[0]
    assert not np.array_equal(cat, dog)
    assert fair_shares([500, 10, 70, 0], 120) == [55, 10, 55, 0]


def test_a_model_of_the_e5_family_gets_its_prefix(tmp_path, model):
    e5 = text_model(tiny_model(tmp_path / "e5-small-v2", WORDS))
    assert np.array_equal(encode_texts(["cat"], e5), encode_texts(["query: cat"], model))


def with_module(folder, kind, **config):
    (folder / "1").mkdir()
    (folder / "1" / "config.json").write_text(json.dumps(config))
    (folder / "modules.json").write_text(json.dumps([{"path": "1", "type": kind}]))


@pytest.mark.parametrize(
    ("config", "first_token"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, True),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, False),
        ({"pooling_mode": "cls"}, True),
    ],
)
def test_a_model_is_pooled_as_it_says(tmp_path, model, config, first_token):
    name = tiny_model(tmp_path, WORDS)
    with_module(tmp_path, "sentence_transformers.models.Pooling", **config)
    same = np.array_equal(encode_texts(["cat"], text_model(name)), encode_texts(["cat"], model))
    assert same != first_token


def test_a_model_with_code_of_its_own_is_refused(tmp_path):
    name = tiny_model(tmp_path, WORDS)
    with_module(tmp_path, "custom.Module")
    with pytest.raises(ModelUnavailable, match=r"code of its own \(custom\.Module\)"):
        text_model(name)


def test_pickled_weights_are_refused(tmp_path):
    name = tiny_model(tmp_path, WORDS)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelUnavailable, match="pickles are never loaded"):
        text_model(name)
    with pytest.raises(ModelUnavailable, match="is a pickle"):
        load_text_model(TextModel(name, "torch"))


def test_another_architecture_names_the_extra_that_runs_it(tmp_path, monkeypatch):
    monkeypatch.setattr("app.geometry.text_models.find_spec", lambda name: None)
    with pytest.raises(ModelUnavailable, match="`torch` extra"):
        text_model(tiny_model(tmp_path, WORDS, model_type="mpnet"))


def test_a_model_that_the_pool_names_has_no_fallback(tmp_path):
    with pytest.raises(Unavailable, match=r"no tokenizer\.json"):
        prepare(POOL, Recipe(text_model=str(tmp_path)))
