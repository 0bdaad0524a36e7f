"""What a pool is made of, apart from its rows and its log, and what follows from that."""

from collections.abc import Callable, Iterable
from typing import Any, Self, TypeAlias

from pydantic import BaseModel, field_validator

from app.definition.label_set import LabelSet
from app.definition.option_checks import check_multi_label, check_open_labels, check_what_is_known
from app.definition.options import PoolOptions, validated
from app.definition.predictors import Predictor
from app.errors import Invalid
from app.geometry.inputs import Recipe, check_recipe
from app.geometry.label_points import SOUGHT_WORDS, wording
from app.learners.events import Configured
from app.learners.propagators import propagator_named
from app.learners.shape import Shape
from app.learners.strategies import strategy_named
from app.learners.tasks import DEFAULT_TASK, MULTI_LABEL, task_named
from app.learners.tasks.task import Task
from app.tables.known_labels import label_key
from app.tables.layout import Layout
from app.tables.layout_planning import plan_layout
from app.tables.table import Block, Table
from app.tables.wording import listed, quoted

# Reads the same rows afresh at each call.
Blocks: TypeAlias = Callable[[], Iterable[Block]]


class BeforeAppend(BaseModel):
    """What the last append replaced, so that it can be undone."""

    table: Table
    layout: Layout


class PoolDefinition(BaseModel):
    """Stored as JSON, and never changed in place."""

    # As given, but with the name and the seed, and without the labels and their descriptions.
    options: PoolOptions
    labels: LabelSet
    table: Table
    layout: Layout
    vector_dimensions: int | None = None  # of the user's own vectors
    predictors: list[Predictor] = []
    before_append: BeforeAppend | None = None
    # After an append is undone, later rows get the same numbers. This count tells them apart.
    undone_appends: int = 0
    task_name: str = DEFAULT_TASK

    @field_validator("options", mode="before")
    @classmethod
    def _keep_old_features(cls, options: Any) -> Any:
        """A pool that was stored before these options existed does without, until it asks."""
        off = {"extra_views": "none", "use_label_names": False}
        return off | options if isinstance(options, dict) else options

    @classmethod
    def without_profiles(cls, stored: dict[str, Any]) -> Self:
        """For showing a pool. The profiles of a very wide table take most of a second to load."""

        def lean(holder: dict[str, Any]) -> dict[str, Any]:
            return holder | {"table": holder["table"] | {"profiles": []}}

        before = stored.get("before_append")
        return cls.model_validate(lean(stored) | {"before_append": before and lean(before)})

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def with_labels(self, labels: LabelSet) -> Self:
        """With edited labels. `find` stays with its label, under the name that it has now."""
        sought = labels.of(self.labels.id_at(self.sought))
        options = self.options.model_copy(update={"find": sought and sought.name})
        return self.but(labels=labels, options=options)

    def replanned(self, before: "PoolDefinition") -> Self:
        """With the layout of `before` carried over to this table and these options."""
        has_vectors = self.vector_dimensions is not None
        names, earlier = list(self.labels.spellings), (before.layout, before.options.columns)
        layout = plan_layout(
            self.table, self.options.columns, names, has_vectors, earlier, self.separator
        )
        return self.but(layout=layout)

    @property
    def sought(self) -> int | None:
        """The position of the label that the pool looks for."""
        if (name := self.options.find) is None:
            return None
        if (position := self.labels.by_key.get(label_key(name))) is None:
            raise Invalid(
                f"`find` names {quoted(name)}, which is not among the labels "
                f"{listed(self.labels.names)}. Correct it, or add the label."
            )
        return position

    @property
    def task(self) -> Task:
        return task_named(self.task_name, len(self.labels))

    @property
    def separator(self) -> str | None:
        """What stands between a row's labels in a cell, if it has several."""
        return self.options.label_separator if self.task_name == MULTI_LABEL else None

    @property
    def shape(self) -> Shape:
        if self.vector_dimensions is not None:
            return Shape(self.table.rows, len(self.labels), self.vector_dimensions, has_text=False)
        dimensions = None if self.table.has_images else self.layout.dimensions
        return Shape(self.table.rows, len(self.labels), dimensions, self.layout.has_text)

    @property
    def recipe(self) -> Recipe:
        """The pool's seed is left out, so that runs with several seeds share one geometry."""
        options = self.options
        models: dict[str, Any] = options.model_dump(include={"text_model", "image_model"})
        return Recipe(options.encoder, options.representation, len(self.labels), **models)

    @property
    def text_columns(self) -> list[str]:
        return [column.name for column in self.layout.features if column.kind == "text"]

    @property
    def label_wordings(self) -> list[str]:
        """What the learner reads of each label. The list is empty if that would tell it nothing.

        A search reads only the label that it looks for.
        """
        labels, sought = self.labels.labels, self.sought
        if self.separator is not None or sought is None:
            wordings = [wording(label.name, label.description) for label in labels]
            least = 2 if self.separator is None else 1
        else:
            wordings, least = [""] * len(labels), 1
            label = labels[sought]
            wordings[sought] = wording(label.name, label.description, SOUGHT_WORDS)
        # The names share all rows out among themselves, which misleads while labels are missing.
        is_read = self.options.use_label_names and not self.options.open_labels
        is_read &= self.layout.has_text
        return wordings if is_read and sum(map(bool, wordings)) >= least else []

    @property
    def model_choices(self) -> dict[str, object]:
        """For each kind of input, all that decides its encoder and its model."""
        options = self.options
        return {
            "text": (options.encoder, options.text_model, self.text_columns),
            "images": (options.encoder, options.image_model),
        }

    @property
    def features(self) -> object:
        """Equal for two definitions that are prepared alike."""
        used = [column.role == "feature" and column.kind for column in self.layout.columns]
        options = self.options
        return (
            self.table.rows,
            used,
            options.image_shape,
            options.representation,
            self.model_choices,
        )

    def check_recipe(self, has_known_labels: bool) -> None:
        check_recipe(
            self.recipe,
            rows=self.table.rows,
            has_text=self.layout.has_text,
            has_images=self.table.has_images,
            has_vectors=self.vector_dimensions is not None,
            has_known_labels=has_known_labels,
        )

    def configured(self, preparation: int = 0, relabel: list[int] | None = None) -> Configured:
        """The learner's settings with every default filled in. Refuses a method that cannot fit."""
        options = self.options
        check_open_labels(options, self.labels, self.task_name)
        if self.separator is not None:
            check_multi_label(options, self.labels, self.separator)
        elif options.find is not None and len(self.labels) < 2:
            raise Invalid(
                "`find` needs a second label, for the rows that are not wanted. "
                "Give the pool one, or remove `find`."
            )
        strategy = strategy_named(options.strategy, self.task_name)
        own = validated(strategy.Options, options.strategy_options, "In strategy_options, ")
        strategy.check(self.shape, own)
        propagator = options.propagator or strategy.propagator
        if propagator != strategy.propagator:
            propagator_named(propagator).check(self.shape)
        check_what_is_known(options, self.layout, self.predictors, propagator)
        return Configured(
            rows=self.table.rows,
            classes=len(self.labels),
            seed=options.seed or 0,
            task=self.task_name,
            strategy=options.strategy,
            strategy_options=own.model_dump(mode="json"),
            propagator=propagator,
            budget=options.budget,
            target_error=options.target_error,
            scope=options.scope,
            find=self.sought,
            target_recall=options.target_recall,
            target_precision=options.target_precision,
            count_labels=options.count_labels,
            confidence=options.confidence,
            annotators=options.annotators,
            check_imported=options.check_imported,
            open_labels=options.open_labels,
            meanings=self.labels.meanings,
            preparation=preparation,
            relabel=relabel,
        )
