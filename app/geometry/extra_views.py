"""Further views of a pool's texts, which are too slow to wait for before labeling starts.

Each view is reduced, and gets a neighbor graph of its own. Only the stack reads them.
docs/features.md lists them.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from app.arrays import Array, Floats
from app.geometry.character_grams import CharacterTfidf
from app.geometry.encoders.encoder import Encoding
from app.geometry.encoders.texts import tfidf_vectors
from app.geometry.featurizer import Featurizer
from app.geometry.geometry import TOGETHER, Space, column_view
from app.geometry.inputs import COLUMN_BREAK, Inputs, Progress, Recipe, no_progress
from app.geometry.languages import lacking, languages_of
from app.geometry.matrices import sample_rows
from app.geometry.parallel import HERE, Workers, workers_at
from app.geometry.prepare import space_of
from app.geometry.pretrained import ModelUnavailable, name_of
from app.geometry.sentences import encode_texts, token_counts
from app.geometry.text_models import TextModel, text_model
from app.geometry.text_transformer import PASSAGE_TOKENS, load_text_model

SECOND, WHOLE, MIDDLE, CHARACTERS = "second model", "whole text", "middle layer", "characters"
PASSAGES = 4  # A long text is read up to this many passages.
LONG_SHARE = 0.1  # The whole text is a view if this share of the texts exceeds one passage.
MAX_COLUMNS = 4
SAMPLE_TEXTS = 300
# Unless all views are asked for, they are made for at most this many rows, and the models read at
# most this many tokens for them in all.
MAX_ROWS = 100_000
MAX_TOKENS = 5_000_000


class Pass(NamedTuple):
    """One pass over the texts, which gives one view or two."""

    views: list[str]  # The view that the last layer gives, and then the middle layer's, if any.
    model: str = ""  # A `TextModel` as JSON. Without one, runs of characters are counted.
    passages: int = 1
    column: int | None = None


@dataclass
class Plan:
    passes: list[Pass] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    second_model: str | None = None


class ViewMaker:
    """Gives the points of any rows in a pool's extra views. Its state is a set of named arrays."""

    def __init__(self, arrays: Mapping[str, Array], *, complete: bool = False) -> None:
        self._featurizer = Featurizer(arrays, complete=complete)
        self.passes = [Pass(*values) for values in json.loads(arrays["passes"].item())]

    @classmethod
    def unfitted(cls, passes: Sequence[Pass], seed: int) -> Self:
        return cls({"passes": np.array([json.dumps(passes)]), "seed": np.array([seed])})

    @classmethod
    def fitted(cls, passes: Sequence[Pass], numbers: Mapping[str, Array]) -> Self:
        return cls({**numbers, "passes": np.array([json.dumps(passes)])}, complete=True)

    def to_arrays(self) -> dict[str, Array]:
        return self._featurizer.to_arrays()

    @property
    def numbers(self) -> dict[str, Array]:
        return self._featurizer.parts.numbers

    def only(self, views: Collection[str]) -> Self:
        """The same, without the passes and the arrays that these views do not need."""
        needed = {*views, *((WHOLE, SECOND) if TOGETHER in views else ())}
        passes = [
            step._replace(views=[name if name in needed else "" for name in step.views])
            for step in self.passes
            if needed.intersection(step.views)
        ]
        parts = {*needed, "seed", *(["grams"] if CHARACTERS in needed else [])}
        kept = {key: array for key, array in self.numbers.items() if key.split(".")[0] in parts}
        return self.fitted(passes, kept)

    def transform(
        self, inputs: Inputs, first: Floats, workers: Workers = HERE
    ) -> dict[str, Floats]:
        """`first` has the rows' points from the pool's own featurizer."""
        assert inputs.texts is not None

        def reduced(name: str, vectors: Floats) -> Floats:
            return self._featurizer.reduced(name, Encoding(vectors.__getitem__), inputs.rows)

        views = {
            name: reduced(name, vectors)
            for step in self.passes
            for name, vectors in self._run(step, inputs.texts, workers)
        }
        parts = self._featurizer.parts
        last_layers = [views[name] for name in (WHOLE, SECOND) if name in views]
        if last_layers and (not parts.complete or f"{TOGETHER}.offset" in parts.arrays):
            views[TOGETHER] = reduced(TOGETHER, np.hstack([first, *last_layers]))
        return views

    def _run(
        self, step: Pass, texts: Sequence[str], workers: Workers
    ) -> Iterator[tuple[str, Floats]]:
        if not step.model:
            parts = self._featurizer.parts
            yield CHARACTERS, tfidf_vectors("grams", CharacterTfidf, texts, parts, workers)
            return
        stage = f"Reading the texts for the view “{step.views[0] or step.views[1]}”"
        model = TextModel.from_json(step.model)
        read = _read_by(step, texts)
        layers = encode_texts(read, model, workers, step.passages, stage, len(step.views))
        yield from ((name, found) for name, found in zip(step.views, layers, strict=False) if name)


class ExtraViews(NamedTuple):
    spaces: dict[str, Space]
    maker: ViewMaker
    plan: Plan


def first_model(featurizer: Featurizer) -> TextModel | None:
    """The text model behind a pool's own features. A pool without one gets no extra views."""
    chosen = featurizer.choices().get("text", {})
    if "text.reading" in chosen:
        return TextModel.from_json(chosen["text.reading"])
    return TextModel(chosen["text_model"]) if "text_model" in chosen else None


def extra_views(
    inputs: Inputs,
    first: Callable[[], Floats],
    model: TextModel,
    recipe: Recipe,
    progress: Progress = no_progress,
    second: str | None = None,
    *,
    limited: bool = True,
) -> ExtraViews:
    """Make the views of a pool whose `first` points came from `model`.

    `second` is the second model that the pool had before, if it is to keep one.
    """
    assert inputs.texts is not None
    if second is None:
        second = recipe.offered.second_text_model
        if lacking(second, languages_of(inputs.texts)):
            second = None
    plan = plan_views(inputs, model, second, limited=limited)
    maker = ViewMaker.unfitted(plan.passes, recipe.seed)
    with workers_at(recipe.dask_scheduler, progress) as workers:
        views = maker.transform(inputs, first(), workers) if plan.passes else {}
        spaces = {name: space_of(views[name], recipe, workers) for name in sorted(views)}
    return ExtraViews(spaces, maker, plan)


def plan_views(inputs: Inputs, model: TextModel, second: str | None, *, limited: bool) -> Plan:
    """Choose the passes, in the order of their worth, and say which are left out and why."""
    assert inputs.texts is not None
    plan, left_out, tokens = Plan(), list[str](), 0.0
    sample = [inputs.texts[row] for row in sample_rows(inputs.rows, SAMPLE_TEXTS, 0)]

    def fits(step: Pass) -> bool:
        nonlocal tokens
        counts = token_counts(_read_by(step, sample), model, step.passages)
        more = inputs.rows * counts.mean() if step.model else 0
        if limited and (inputs.rows > MAX_ROWS or tokens + more > MAX_TOKENS):
            left_out.extend(filter(None, step.views))
            return False
        tokens += more
        return True

    own, has_middle = model.to_json(), False
    if second and name_of(second) != name_of(model.name) and fits(Pass([SECOND, MIDDLE], own)):
        try:
            load_text_model(other := text_model(second))
        except ModelUnavailable as problem:
            plan.warnings.append(
                f"The pool does without a second text model, so its labels are less accurate. "
                f"{problem} Then set the pool's extra_views to all."
            )
        else:
            plan.passes.append(Pass([SECOND, MIDDLE], other.to_json()))
            plan.second_model, has_middle = other.name, other.runner == "built"
    middle = [MIDDLE] if model.runner == "built" and not has_middle else []
    is_long = np.mean(token_counts(sample, model, PASSAGES) > PASSAGE_TOKENS) >= LONG_SHARE
    others = [Pass([CHARACTERS])]
    if is_long:
        others.append(Pass([WHOLE, *middle], own, PASSAGES))
    elif middle:
        others.append(Pass(["", *middle], own))
    if len(inputs.text_columns) > 1:
        columns = range(min(len(inputs.text_columns), MAX_COLUMNS))
        others += [Pass([column_view(column)], own, 1, column) for column in columns]
    plan.passes += filter(fits, others)
    if left_out:
        plan.warnings.append(
            "The pool is so large that these views of its texts were left out: "
            f"{', '.join(dict.fromkeys(left_out))}. They often spare errors. Set extra_views to "
            "all to have them computed while labeling goes on."
        )
    return plan


def _read_by(step: Pass, texts: Sequence[str]) -> Sequence[str]:
    if step.column is None:
        return texts
    return [text.split(COLUMN_BREAK)[step.column] for text in texts]
