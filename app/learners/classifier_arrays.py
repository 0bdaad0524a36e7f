"""A classifier as a kind, a description that JSON can hold, and arrays of numbers.

Model files hold these, so the names must never change. They may come from anyone.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Array, Sparse
from app.geometry.geometry import Space, space_arrays, sparse_arrays
from app.learners.classifier import Classifier
from app.learners.familiarity import Reach
from app.learners.labeling import Guesses
from app.learners.models import model_arrays, set_arrays
from app.learners.models.model import Model
from app.learners.models.search_model import SearchModel
from app.learners.models.set_model import SetModel
from app.learners.tasks import DEFAULT_TASK, MULTI_LABEL
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import ticked

STACK = "stack."


class Kind(NamedTuple):
    """One way of labeling new rows, and how its fitted model is stored."""

    # The class of the model that gives the labels. A vote has none.
    model: type[Model | SetModel] | None
    to_arrays: Callable[[Any], dict[str, Array]] = model_arrays.to_arrays
    from_arrays: Callable[[Mapping[str, Array]], Any] = model_arrays.from_untrusted_arrays
    task: str = DEFAULT_TASK


KINDS = {
    "vote": Kind(None),
    "stack": Kind(Model),
    "search": Kind(SearchModel),
    "sets": Kind(SetModel, set_arrays.to_arrays, set_arrays.from_untrusted_arrays, MULTI_LABEL),
}


def kind_of(classifier: Classifier) -> str:
    own = None if classifier.by_vote else type(classifier.stack)
    return next(name for name, kind in KINDS.items() if kind.model is own)


def taken_apart(classifier: Classifier) -> tuple[dict[str, Any], dict[str, Array]]:
    known = classifier.known
    arrays = classifier.pool._asdict() | {"labels": known.labels, "confidence": known.confidence}
    arrays |= space_arrays(classifier.views)
    if isinstance(known.task, MultiLabel):
        arrays["sets"] = known.task.members(np.arange(len(known.task.sets)))
    if classifier.words is not None:
        arrays |= sparse_arrays("words", classifier.words)
    described = {"reach": asdict(classifier.reach), "views": list(classifier.views), "stack": None}
    if classifier.stack is not None:
        own = KINDS[kind_of(classifier)].to_arrays(classifier.stack)
        described["stack"] = json.loads(own.pop("description").item())
        arrays |= {STACK + name: array for name, array in own.items()}
    return described, arrays


def put_together(
    kind: str, classes: int, described: Mapping[str, Any], arrays: Mapping[str, Array]
) -> Classifier:
    """Parts that are missing or do not fit raise a LookupError, TypeError or ValueError."""
    stack, by_vote = None, KINDS[kind].model is None
    if described["stack"] is not None or not by_vote:
        own = {name.removeprefix(STACK): a for name, a in arrays.items() if name.startswith(STACK)}
        own["description"] = np.array(json.dumps(described["stack"]))
        stack = KINDS[kind].from_arrays(own)
    pool = Space(*(arrays[part] for part in Space._fields))
    views = {
        name: Space(*(arrays[f"view.{name}.{part}"] for part in Space._fields))
        for name in described["views"]
    }
    words: Sparse | None = None
    if "words.data" in arrays:
        words = model_arrays.checked_sparse("words", arrays)
    known = Guesses(arrays["labels"], arrays["confidence"])
    if KINDS[kind].task == MULTI_LABEL:
        if (sets := arrays["sets"]).dtype != np.bool_ or sets.shape[1:] != (classes,):
            raise ValueError("the sets do not say yes or no to each label")
        known = replace(known, task=MultiLabel(classes, ticked(sets)))
    reach = Reach(float(described["reach"]["near"]), float(described["reach"]["far"]))
    classifier = Classifier(classes, pool, words, views, known, reach, stack, by_vote)
    _check(classifier, kind)
    return classifier


def _check(classifier: Classifier, kind: str) -> None:
    known, stack, reach = classifier.known, classifier.stack, classifier.reach
    rows = len(known.labels)
    matrices = [part for space in (classifier.pool, *classifier.views.values()) for part in space]
    if any(each.ndim != 2 or len(each) != rows or each.dtype != np.float32 for each in matrices):
        raise ValueError("the features are not matrices of float32 with a row for each label")
    if not all(np.isfinite(each).all() for each in matrices):
        raise ValueError("some features are not finite")
    if classifier.words is not None and classifier.words.shape[0] != rows:
        raise ValueError("the word counts do not have a row for each label")
    if known.labels.shape != (rows,) or known.confidence.shape != (rows,) or rows == 0:
        raise ValueError("the labels and their confidences are not two lists of one length")
    if not np.all((known.confidence >= 0) & (known.confidence <= 1 + 1e-4)):
        raise ValueError("the confidences are not numbers from 0 to 1")
    if isinstance(stack, SetModel) and len(stack.usual) != classifier.classes:
        raise ValueError("its model is for another number of labels")
    labels = np.concatenate([known.labels, *([stack.classes] if isinstance(stack, Model) else [])])
    named = len(known.task.sets) if isinstance(known.task, MultiLabel) else classifier.classes
    if labels.dtype.kind != "i" or labels.min() < UNKNOWN or labels.max() >= named:
        raise ValueError("it uses a label that it does not name")
    if not 0 <= reach.near < reach.far:
        raise ValueError("the ends of its reach are out of order")
    if KINDS[kind].model not in (None, type(stack)):
        raise ValueError(f"its model is not of the kind {kind}")
