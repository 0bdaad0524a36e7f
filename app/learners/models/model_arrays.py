"""A model as named arrays, which numpy can store without pickling anything."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from app.arrays import Array, Sparse
from app.geometry.geometry import Space, sparse_arrays, sparse_matrix
from app.learners.hints import NO_HINTS, Hints
from app.learners.models.calibration import Calibration
from app.learners.models.kernel import Basis, Term
from app.learners.models.leads import Leads
from app.learners.models.model import Model
from app.learners.models.odds import Odds
from app.learners.models.prior import Prior
from app.learners.models.search_model import SearchModel
from app.learners.models.spread import Spread
from app.learners.models.student import Student
from app.learners.models.views import LinearView, StepView, WordView

VIEW_KINDS: dict[str, Any] = {"linear": LinearView, "steps": StepView, "words": WordView}
MODEL_ARRAYS = ("classes", "coefficients", "rows", "columns", "slack")
PRIOR_ARRAYS = ("standards", "weights", "shifts")
SEARCH_ARRAYS = ("lead_weights", "noises", "center_leads", "center_noises")
# No fit comes near these. Past them, a small file could ask for any amount of memory and time.
MOST_CENTERS, MOST_TERMS = 20_000, 1_000


def to_arrays(model: Model) -> dict[str, Array]:
    """The names and numbers go as JSON into the array `description`.

    Other models' predictions for the pool's rows are left out.
    """
    arrays: dict[str, Array] = {name: getattr(model, name) for name in MODEL_ARRAYS}
    description = {
        "fitted_on": model.fitted_on,
        "members": model.members,
        "ridge": model.ridge,
        "calibration": asdict(model.calibration),
        "basis": described_basis(model.basis, "", arrays),
    }
    if (prior := model.prior) is not None:
        arrays |= {f"prior.{name}": getattr(prior, name) for name in PRIOR_ARRAYS}
        arrays["prior.coefficients"] = prior.spread.coefficients
        if prior.spread.kept is not None:
            arrays["prior.kept"] = prior.spread.kept
        basis = described_basis(prior.spread.basis, "prior.", arrays)
        description["prior"] = [prior.sources, prior.spread.made_of, basis]
    if (student := model.student) is not None:
        arrays["student.coefficients"] = student.coefficients
        basis = described_basis(student.basis, "student.", arrays)
        description["student"] = [basis, student.sure_margin, asdict(student.calibration)]
    if isinstance(model, SearchModel):
        leads = model.leads
        arrays |= {f"search.{name}": getattr(model, name) for name in SEARCH_ARRAYS}
        arrays["search.direction"] = leads.direction
        description["search"] = [leads.label, leads.usual, leads.sources, asdict(model.odds)]
    return arrays | {"description": np.array(json.dumps(description))}


def from_arrays(arrays: Mapping[str, Array], hints: Hints = NO_HINTS) -> Model:
    described, prior = json.loads(arrays["description"].item()), None
    if "prior" in described:
        sources, made_of, basis = described["prior"]
        scores = arrays["prior.coefficients"], arrays.get("prior.kept")
        spread = Spread(made_of, basis_from(basis, "prior.", arrays), *scores)
        own = {name: arrays[f"prior.{name}"] for name in PRIOR_ARRAYS}
        prior = Prior(spread, sources, predictions=hints.predictions, **own)
    student = None
    if "student" in described:
        basis, margin, calibration = described["student"]
        basis, coefficients = basis_from(basis, "student.", arrays), arrays["student.coefficients"]
        student = Student(basis, coefficients, margin, Calibration(**calibration))
    model = Model(
        fitted_on=described["fitted_on"],
        members=described["members"],
        ridge=described["ridge"],
        basis=basis_from(described["basis"], "", arrays),
        prior=prior,
        student=student,
        calibration=Calibration(**described["calibration"]),
        **{name: arrays[name] for name in MODEL_ARRAYS},
    )
    if "search" not in described:
        return model
    label, usual, sources, odds = described["search"]
    leads = Leads(label, arrays["search.direction"], usual, sources, hints.predictions)
    more: dict[str, Any] = {name: arrays[f"search.{name}"] for name in SEARCH_ARRAYS}
    return SearchModel(leads=leads, odds=Odds(**odds), **vars(model), **more)


def from_untrusted_arrays(arrays: Mapping[str, Array]) -> Model:
    """For new rows, from a file that anyone may have written. Raises ValueError at a fault."""
    model = replace(from_arrays(arrays).for_new_rows({}), student=None)
    for basis in (model.basis, *([model.prior.spread.basis] if model.prior else [])):
        check_basis(basis)
    if model.coefficients.shape != (model.basis.size, len(model.classes)):
        raise ValueError("the coefficients do not fit the centers and the labels")
    return model


def check_basis(basis: Basis) -> None:
    if not basis.views or {term.view for term in basis.kernel} != basis.views.keys():
        raise ValueError("the kernel does not fit its views")
    if basis.size > MOST_CENTERS or len(basis.kernel) > MOST_TERMS:
        raise ValueError("the kernel is larger than any that a pool fits")
    for name, view in basis.views.items():
        shape = basis.centers[name].shape
        if isinstance(view, LinearView) and view.source.rpartition("/")[2] not in Space._fields:
            raise ValueError("a view reads features that rows do not have")
        width = len(view.rarity) if isinstance(view, WordView) else shape[-1]
        is_sparse = sparse.issparse(basis.centers[name])
        if shape != (basis.size, width) or is_sparse != isinstance(view, WordView):
            raise ValueError("the centers do not fit their views")


def checked_sparse(name: str, arrays: Mapping[str, Array]) -> Sparse:
    """scipy would follow a wrong index out of the matrix's memory."""
    matrix, starts = sparse_matrix(name, arrays), arrays[f"{name}.indptr"]
    matrix.check_format(full_check=True)
    if np.any(starts[1:] < starts[:-1]):  # scipy checks this only if the last is above 0.
        raise ValueError(f"the rows of {name} are out of order")
    return matrix


def described_basis(basis: Basis, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """Return what JSON can hold of a basis, and add the rest to `arrays`."""
    views = {}
    for name, view in basis.views.items():
        values = {field.name: getattr(view, field.name) for field in fields(view)}
        large = [key for key, value in values.items() if isinstance(value, np.ndarray)]
        arrays |= {f"{prefix}view.{name}.{key}": values.pop(key) for key in large}
        kind = next(key for key, kind in VIEW_KINDS.items() if isinstance(view, kind))
        views[name] = {"kind": kind, "values": values, "arrays": large}
        centers, key = basis.centers[name], f"{prefix}centers.{name}"
        arrays |= sparse_arrays(key, centers) if sparse.issparse(centers) else {key: centers}
    return {"kernel": list(basis.kernel.items()), "views": views}


def basis_from(described: dict[str, Any], prefix: str, arrays: Mapping[str, Array]) -> Basis:
    views, centers = {}, {}
    for name, view in described["views"].items():
        large = {key: arrays[f"{prefix}view.{name}.{key}"] for key in view["arrays"]}
        views[name] = VIEW_KINDS[view["kind"]](**view["values"], **large)
        key = f"{prefix}centers.{name}"
        centers[name] = arrays[key] if key in arrays else checked_sparse(key, arrays)
    return Basis({Term(*term): weight for term, weight in described["kernel"]}, views, centers)
