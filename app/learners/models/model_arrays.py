"""A model as named arrays, which numpy can store without pickling anything."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from scipy import sparse

from app.arrays import Array
from app.geometry.geometry import SPARSE_PARTS
from app.learners.models.calibration import Calibration
from app.learners.models.kernel import Basis, Term
from app.learners.models.model import Model
from app.learners.models.views import LinearView, StepView, WordView

VIEW_KINDS: dict[str, Any] = {"linear": LinearView, "steps": StepView, "words": WordView}


def to_arrays(model: Model) -> dict[str, Array]:
    """The names and numbers go as JSON into the array `description`."""
    arrays: dict[str, Array] = {"classes": model.classes, "coefficients": model.coefficients}
    arrays |= {"center_rows": model.rows, "held_out": model.held_out}
    views = {}
    for name, view in model.basis.views.items():
        values = {field.name: getattr(view, field.name) for field in fields(view)}
        large = [key for key, value in values.items() if isinstance(value, np.ndarray)]
        arrays |= {f"view.{name}.{key}": values.pop(key) for key in large}
        kind = next(key for key, kind in VIEW_KINDS.items() if isinstance(view, kind))
        views[name] = {"kind": kind, "values": values, "arrays": large}
        centers = model.basis.centers[name]
        if sparse.issparse(centers):
            arrays |= {f"centers.{name}.{p}": np.asarray(getattr(centers, p)) for p in SPARSE_PARTS}
        else:
            arrays[f"centers.{name}"] = centers
    description = {
        "fitted_on": model.fitted_on,
        "members": model.members,
        "ridge": model.ridge,
        "calibration": asdict(model.calibration),
        "kernel": list(model.basis.kernel.items()),
        "views": views,
    }
    return arrays | {"description": np.array(json.dumps(description))}


def from_arrays(arrays: Mapping[str, Array]) -> Model:
    described = json.loads(arrays["description"].item())
    views, centers = {}, {}
    for name, view in described["views"].items():
        large = {key: arrays[f"view.{name}.{key}"] for key in view["arrays"]}
        views[name] = VIEW_KINDS[view["kind"]](**view["values"], **large)
        if f"centers.{name}" in arrays:
            centers[name] = arrays[f"centers.{name}"]
        else:
            *parts, shape = (arrays[f"centers.{name}.{part}"] for part in SPARSE_PARTS)
            centers[name] = sparse.csr_array(tuple(parts), tuple(shape))
    kernel = {Term(*term): weight for term, weight in described["kernel"]}
    return Model(
        described["fitted_on"],
        arrays["classes"],
        described["members"],
        described["ridge"],
        Basis(kernel, views, centers),
        arrays["coefficients"],
        Calibration(**described["calibration"]),
        arrays["center_rows"],
        arrays["held_out"],
    )
