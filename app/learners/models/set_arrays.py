"""A model of sets as named arrays. They hold only what labels new rows.

So they leave out which rows it was fitted to, what people said of those, and what other models did.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, astuple

import numpy as np

from app.arrays import Array
from app.learners.models.model_arrays import basis_from, check_basis, described_basis
from app.learners.models.set_model import SetModel
from app.learners.models.set_rule import SetRule
from app.learners.models.set_signs import Signs

MODEL_ARRAYS = ("coefficients", "usual", "weights", "offsets")


def to_arrays(model: SetModel) -> dict[str, Array]:
    """The names and numbers go as JSON into the array `description`."""
    arrays: dict[str, Array] = {name: getattr(model, name) for name in MODEL_ARRAYS}
    arrays |= {"signs.directions": model.signs.directions, "signs.usual": model.signs.usual}
    description = {
        "members": model.members,
        "ridge": model.ridge,
        "rule": asdict(model.rule),
        "sources": model.signs.sources,
        "basis": described_basis(model.basis, "", arrays),
    }
    return arrays | {"description": np.array(json.dumps(description))}


def from_arrays(arrays: Mapping[str, Array]) -> SetModel:
    described, classes = json.loads(arrays["description"].item()), len(arrays["usual"])
    no_rows = np.empty((0, classes), np.bool_)
    return SetModel(
        fitted_on="",
        members=described["members"],
        ridge=described["ridge"],
        basis=basis_from(described["basis"], "", arrays),
        signs=Signs(arrays["signs.directions"], arrays["signs.usual"], described["sources"], {}),
        rule=SetRule(**described["rule"]),
        rows=np.empty(0, np.int64),
        has=no_rows,
        is_known=no_rows,
        held_out=no_rows.astype(np.float32),
        **{name: arrays[name] for name in MODEL_ARRAYS},
    )


def from_untrusted_arrays(arrays: Mapping[str, Array]) -> SetModel:
    """From a file that anyone may have written. Raises ValueError at a fault."""
    model = from_arrays(arrays)
    check_basis(model.basis)
    signs, rule, classes = model.signs, model.rule, len(model.usual)
    shapes = [
        (model.coefficients, (model.basis.size, classes)),
        (model.weights, (1 + len(signs.prior()),)),
        (signs.directions, (len(signs.directions), classes)),
        *((each, (classes,)) for each in (model.usual, model.offsets, signs.usual)),
    ]
    if any(array.shape != shape for array, shape in shapes):
        raise ValueError("the weights do not fit the centers, the hints and the labels")
    if not all(array.dtype.kind == "f" and np.isfinite(array).all() for array, _ in shapes):
        raise ValueError("some weights are not finite fractions")
    if not (np.isfinite(astuple(rule)).all() and 0 < rule.cut < 1 and rule.emptiness > 0):
        raise ValueError("its rule for choosing a row's labels is out of range")
    return model
