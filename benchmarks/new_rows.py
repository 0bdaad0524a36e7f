"""Compare the model's error on rows held out from a pool with the pool's own on unanswered rows.

python -m benchmarks.new_rows DATA_FOLDER [NAME ...]

Each set is cut into three parts. Each seed holds out another part, which the preparation never
sees. The annotator is simulated.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.geometry.extra_views import extra_views, first_model
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from benchmarks.datasets import _cached, read

NAMES = ("pendigits", "adult", "banking77")
SEEDS, ANSWERS, FOREIGN_ROWS = 3, 400, 300


def some(inputs, rows):
    return Inputs(
        len(rows),
        None if inputs.numeric is None else inputs.numeric[rows],
        categories=[[column[row] for row in rows] for column in inputs.categories],
        texts=inputs.texts and [inputs.texts[row] for row in rows],
    )


def foreign(name, inputs, data):
    """Rows that do not belong: news among a bank's queries, scribbles, or numbers in other units."""
    rows = np.arange(FOREIGN_ROWS)
    if inputs.texts is not None:
        return some(read("agnews", data)[0], rows)
    own = some(inputs, rows)
    if name == "pendigits":
        return replace(own, numeric=np.random.default_rng(0).uniform(0, 100, own.numeric.shape))
    return replace(own, numeric=10 * own.numeric)


def prepared(name, data, seed):
    """The pool's geometry, and the points of the other rows in each of its views."""
    inputs, truth = read(name, data)
    is_held = np.arange(inputs.rows) % SEEDS == seed
    own = some(inputs, np.flatnonzero(~is_held))
    recipe = Recipe("tfidf" if name.endswith("-tfidf") else "auto", classes=int(truth.max()) + 1)
    pool, made = prepare(own, recipe), None
    geometry = pool.geometry
    if model := first_model(pool.featurizer):
        made = extra_views(own, lambda: pool.geometry.points, model, recipe)
        geometry = replace(geometry, views=made.spaces)
    if warnings := pool.warnings + (made.plan.warnings if made else []):
        raise SystemExit(" ".join(warnings))
    arrays = geometry.to_arrays() | {"truth": truth[~is_held], "held truth": truth[is_held]}
    others = {"held": some(inputs, np.flatnonzero(is_held)), "foreign": foreign(name, inputs, data)}
    for part, rows in others.items():
        arrays[part] = points = pool.featurizer.transform(rows)
        views = made.maker.transform(rows, points) if made else {}
        arrays |= {f"{part} in {view}": found for view, found in views.items()}
    return arrays
