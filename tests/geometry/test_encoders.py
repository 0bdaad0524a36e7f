"""What every encoder must do. A new line in the registry is tested here without any change."""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from app.errors import Invalid
from app.geometry.encoders import ENCODERS, Entry, encoder_options, name_for
from app.geometry.encoders.encoder import Encoder, Encoding
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from tests.geometry.samples import most_alike, stored, two_groups

ROWS = range(6)
OFFERED = {name: entry for name, entry in ENCODERS.items() if not entry.retired}
every_encoder = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] if entry.option == "neural" else [])
        for name, entry in OFFERED.items()
    ],
)


def rows_for(name, rows):
    return two_groups(ENCODERS[name].reads, rows)


@cache
def pool_of(name):
    """The prepared pool, and the reports of progress that were made on the way."""
    reports = []
    recipe = Recipe(ENCODERS[name].option)
    return prepare(rows_for(name, ROWS), recipe, None, lambda *step: reports.append(step)), reports


def restored(name):
    return Featurizer.from_arrays(stored(pool_of(name)[0].featurizer.to_arrays()))


@every_encoder
def test_its_option_selects_it_and_the_pool_remembers_it(name):
    pool, _ = pool_of(name)
    assert (pool.encoder, pool.warnings) == (ENCODERS[name].option, [])
    assert pool.featurizer.to_arrays()[f"{ENCODERS[name].reads}.encoder"].item() == name


@every_encoder
def test_its_points_are_centered_and_scaled(name):
    points = pool_of(name)[0].geometry.points
    assert len(points) == len(ROWS) and points.dtype == np.float32
    assert np.allclose(points.mean(axis=0), 0, atol=1e-5)
    assert np.square(points).sum(axis=1).mean() == pytest.approx(1, abs=1e-4)


@every_encoder
def test_similar_rows_get_similar_points(name):
    assert [row % 2 for row in most_alike(pool_of(name)[0].geometry.points)] == [0, 1] * 3


@every_encoder
def test_after_storage_it_gives_the_pool_the_same_points(name):
    points = restored(name).transform(rows_for(name, ROWS))
    assert np.array_equal(points, pool_of(name)[0].geometry.points)


@every_encoder
def test_new_rows_land_in_the_pools_space_and_do_not_change_it(name):
    featurizer, points = restored(name), pool_of(name)[0].geometry.points
    before = stored(featurizer.to_arrays())
    # The 8-bit text model rounds each batch by its own scale, so company shifts a vector a little.
    tolerance = 0.2 if ENCODERS[name].option == "neural" else 1e-5
    for rows in ([3], [4, 1]):
        new = featurizer.transform(rows_for(name, rows))
        assert np.linalg.norm(new - points[rows], axis=1).max() < tolerance
    after = featurizer.to_arrays()
    assert after.keys() == before.keys()
    assert all(np.array_equal(after[key], array) for key, array in before.items())


@every_encoder
def test_it_takes_a_pool_of_one_row(name):
    pool = prepare(rows_for(name, [0]), Recipe(ENCODERS[name].option))
    assert np.isfinite(pool.geometry.points).all()


@every_encoder
def test_its_progress_is_a_share(name):
    assert all(stage and 0 <= done <= 1 for stage, done in pool_of(name)[1])


def test_no_encoder_is_hidden_behind_another_with_the_same_option():
    assert [name_for(entry.reads, entry.option) for entry in OFFERED.values()] == list(OFFERED)


@dataclass(frozen=True)
class Alphabet:
    letters: np.ndarray


class LetterEncoder(Encoder):
    """A toy that counts the letters which occur in the pool."""

    def encode(self, inputs, parts, workers):
        seen = np.array(sorted(set("".join(inputs.texts))))
        letters = parts.fit_once("alphabet", Alphabet, lambda: Alphabet(seen)).letters
        counts = np.array([[text.count(letter) for letter in letters] for text in inputs.texts])
        return Encoding(counts.__getitem__)


@pytest.fixture
def letters(monkeypatch):
    """Adds the toy as a file of the package would be, with one line in the registry."""
    monkeypatch.setitem(sys.modules, "app.geometry.encoders.letters", sys.modules[__name__])
    monkeypatch.setitem(ENCODERS, "letters", Entry("letters:LetterEncoder", "text", "letters"))


def test_a_new_encoder_takes_a_pool_through_preparation_and_prediction(letters):
    assert encoder_options()[-1] == "letters"
    # No two of these texts share a word, so only the toy can tell which belong together.
    pool = prepare(Inputs(4, texts=["abab", "xyxy", "baba", "yxyx"]), Recipe("letters"))
    assert pool.encoder == "letters"
    assert most_alike(pool.geometry.points) == [2, 3, 0, 1]

    featurizer = Featurizer.from_arrays(stored(pool.featurizer.to_arrays()))
    new = featurizer.transform(Inputs(2, texts=["yyxx?", "aabb!"]))
    assert np.allclose(new, pool.geometry.points[[1, 0]])


def test_a_new_encoder_is_refused_for_a_pool_that_it_cannot_read(letters):
    with pytest.raises(Invalid, match="encoder=letters needs a text column"):
        prepare(two_groups("table", ROWS), Recipe("letters"))
