"""A model as named arrays, which numpy can store without pickling anything."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from scipy import sparse

from app.arrays import Array
from app.geometry.geometry import sparse_arrays, sparse_matrix
from app.learners.hints import NO_HINTS, Hints
from app.learners.models.calibration import Calibration
from app.learners.models.kernel import Basis, Term
from app.learners.models.leads import Leads
from app.learners.models.model import Model
from app.learners.models.odds import Odds
from app.learners.models.prior import Prior
from app.learners.models.search_model import SearchModel
from app.learners.models.spread import Spread
from app.learners.models.views import LinearView, StepView, WordView

VIEW_KINDS: dict[str, Any] = {"linear": LinearView, "steps": StepView, "words": WordView}
MODEL_ARRAYS = ("classes", "coefficients", "rows", "columns", "slack")
PRIOR_ARRAYS = ("standards", "weights", "shifts")
SEARCH_ARRAYS = ("lead_weights", "noises", "center_leads", "center_noises")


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
        "basis": _described(model.basis, "", arrays),
    }
    if (prior := model.prior) is not None:
        arrays |= {f"prior.{name}": getattr(prior, name) for name in PRIOR_ARRAYS}
        arrays["prior.coefficients"] = prior.spread.coefficients
        if prior.spread.kept is not None:
            arrays["prior.kept"] = prior.spread.kept
        basis = _described(prior.spread.basis, "prior.", arrays)
        description["prior"] = [prior.sources, prior.spread.made_of, basis]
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
        spread = Spread(made_of, _basis(basis, "prior.", arrays), *scores)
        own = {name: arrays[f"prior.{name}"] for name in PRIOR_ARRAYS}
        prior = Prior(spread, sources, predictions=hints.predictions, **own)
    model = Model(
        fitted_on=described["fitted_on"],
        members=described["members"],
        ridge=described["ridge"],
        basis=_basis(described["basis"], "", arrays),
        prior=prior,
        calibration=Calibration(**described["calibration"]),
        **{name: arrays[name] for name in MODEL_ARRAYS},
    )
    if "search" not in described:
        return model
    label, usual, sources, odds = described["search"]
    leads = Leads(label, arrays["search.direction"], usual, sources, hints.predictions)
    more: dict[str, Any] = {name: arrays[f"search.{name}"] for name in SEARCH_ARRAYS}
    return SearchModel(leads=leads, odds=Odds(**odds), **vars(model), **more)


def _described(basis: Basis, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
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


def _basis(described: dict[str, Any], prefix: str, arrays: Mapping[str, Array]) -> Basis:
    views, centers = {}, {}
    for name, view in described["views"].items():
        large = {key: arrays[f"{prefix}view.{name}.{key}"] for key in view["arrays"]}
        views[name] = VIEW_KINDS[view["kind"]](**view["values"], **large)
        key = f"{prefix}centers.{name}"
        centers[name] = arrays[key] if key in arrays else sparse_matrix(key, arrays)
    return Basis({Term(*term): weight for term, weight in described["kernel"]}, views, centers)
