"""What a pool is made of, apart from its rows and its log, and whether that fits together."""

import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, field_validator

from app.arrays import UNKNOWN
from app.definition.known_sets import Known, sets_in_column, sets_in_ticks
from app.definition.label_set import LabelSet
from app.definition.options import PoolOptions, validated
from app.definition.predictors import Predictor
from app.errors import Invalid
from app.geometry.inputs import Recipe, check_recipe
from app.geometry.label_points import SOUGHT_WORDS, wording
from app.learners.events import Configured, Event, Named, Predicted
from app.learners.propagators import propagator_named
from app.learners.shape import Shape
from app.learners.strategies import strategy_named
from app.learners.tasks import DEFAULT_TASK, MULTI_LABEL, task_named
from app.learners.tasks.task import Task
from app.limits import Limits
from app.tables.known_labels import Spelled, column_labels, label_key
from app.tables.label_lists import names_in
from app.tables.layout import (
    Layout,
    find_known,
    find_models,
    obvious_label_column,
    plan_layout,
)
from app.tables.model_columns import places_of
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
        if self.separator is not None:
            wordings, least = [wording(label.name, label.description) for label in labels], 1
        elif sought is None:
            wordings, least = [wording(label.name, label.description) for label in labels], 2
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
        """Equal for two setups that are prepared alike."""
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
        self._check_for_open_labels()
        if self.separator is not None:
            self._check_for_sets(self.separator)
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
        self._check_what_is_known(propagator)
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

    def _check_for_open_labels(self) -> None:
        options = self.options
        if not options.open_labels:
            if not self.labels:
                raise Invalid(
                    "The pool has no labels yet. Add one before you turn open_labels off."
                )
            return
        cure = "Turn open_labels off once the labels are known"
        if options.find is not None:
            raise Invalid(f"`find` cannot serve a pool with open_labels. {cure}, or remove `find`.")
        if options.llm_rows:
            raise Invalid(
                f"The LLM chooses among fixed labels, so it cannot serve a pool with open_labels. "
                f"{cure}, or set llm_rows to 0."
            )
        if not strategy_named(options.strategy, self.task_name).follows_new_labels:
            raise Invalid(
                f"The strategy {options.strategy} needs fixed labels, so it cannot serve a pool "
                f"with open_labels. {cure}, or choose auto."
            )

    def _check_for_sets(self, separator: str) -> None:
        options = self.options
        if options.propagator not in (None, "stack"):
            propagator_named(options.propagator)
            raise Invalid(
                f"The propagator {options.propagator} gives each row one label, so it cannot serve "
                "a pool with multi_label. Choose stack."
            )
        if options.representation == "guided":
            raise Invalid(
                "representation=guided needs one label a row, so it cannot serve a pool with "
                "multi_label. Use representation=auto."
            )
        if options.llm_rows:
            raise Invalid(
                "The LLM is asked for one label a row, so it cannot serve a pool with multi_label. "
                "Set llm_rows to 0, and give a model's labels as prediction_column."
            )
        for name in self.labels.names:
            if names_in(f"{name}{separator}{name}", separator) != [name, name]:
                raise Invalid(
                    f"The label {quoted(name)} would not be told from a list of labels with "
                    f"{quoted(separator)} between them. Rename it, or set another label_separator."
                )

    def _check_what_is_known(self, propagator: str) -> None:
        options = self.options
        if self.predictors and propagator != "stack":
            what = "prediction_column" if self.layout.models else "probabilities"
            raise Invalid(
                f"Only the propagator stack reads another model's predictions, and this pool's "
                f"would be {propagator}. Set propagator to stack, or do without {what}."
            )
        if options.check_imported and not self.layout.label_places:
            raise Invalid(
                "check_imported has no labels to check. Name a label_column, "
                "or turn check_imported off."
            )
        if options.check_imported and options.find is not None:
            raise Invalid(
                "A pool that looks for one label does not check known labels. "
                "Turn check_imported off, or remove `find`."
            )
        if options.check_imported and options.strategy != "auto":
            raise Invalid(
                f"Only the strategy auto checks known labels, and {options.strategy} does not. "
                "Set strategy to auto, or turn check_imported off."
            )


def first_labels(
    table: Table, blocks: Blocks, options: PoolOptions, limits: Limits
) -> tuple[PoolOptions, list[str], Known]:
    """The labels of a new pool, and what each row came with.

    If the options name no labels at all, those that are returned import another tool's.
    """
    obvious = obvious_label_column(table)
    has_role = obvious in [*(options.ignore_columns or []), *(options.feature_columns or [])]
    of_models = places_of(find_models(table, options.columns))
    has_role |= obvious in [table.columns[at] for at in of_models]
    if not options.labels and options.label_column is None and not has_role:
        options = options.model_copy(update={"label_column": obvious})
    given, separator = options.labels or [], options.separator
    where = find_known(table, options.label_column, options.columns, given, options.multi_label)
    return options, *labels_in(blocks, table, *where, Spelled(given), separator, limits)


def labels_in(
    blocks: Blocks,
    table: Table,
    column: int | None,
    ticks: Mapping[int, str],
    given: Spelled,
    separator: str | None,
    limits: Limits,
) -> tuple[list[str], Known]:
    """The labels, which are those given or else those found, and what each row has of them."""
    if ticks:
        return sets_in_ticks(blocks(), table, ticks, given, limits)
    if column is None:
        return given.names, Known.nothing(table.rows)
    if separator is not None:
        return sets_in_column(blocks(), table, column, separator, given, limits)
    names, found = column_labels(blocks(), table, column, list(given.spellings), limits)
    if not given.names:
        return names, Known(found)
    return given.names, Known(np.array([*given.spellings.values(), UNKNOWN], np.int32)[found])


def first_definition(
    table: Table, blocks: Blocks, options: PoolOptions, dimensions: int | None, limits: Limits
) -> tuple[PoolDefinition, Known]:
    """The definition of a new pool, and what each row came with."""
    checked_labels(options.labels or [], limits)
    options, labels, known = first_labels(table, blocks, options, limits)
    if not labels and not options.open_labels:
        raise Invalid(
            "The pool has no labels. Give each in a `labels` field, name a `label_column` that "
            "holds some, or set open_labels to find them on the way."
        )
    seed = secrets.randbelow(2**31) if options.seed is None else options.seed
    definition = PoolDefinition(
        options=options.model_copy(update={"labels": None, "label_descriptions": {}, "seed": seed}),
        labels=LabelSet().with_added(labels).with_descriptions(options.label_descriptions),
        table=table,
        layout=plan_layout(
            table, options.columns, labels, dimensions is not None, None, options.separator
        ),
        vector_dimensions=dimensions,
        task_name=MULTI_LABEL if options.multi_label else DEFAULT_TASK,
    )
    definition.check_recipe(has_known_labels=bool(np.any(known.labels != UNKNOWN)))
    return definition.with_labels(definition.labels), known


def opening(
    definition: PoolDefinition, known: Known, hints: Sequence[Predicted | Named] = ()
) -> list[Event]:
    """The start of a new pool's log."""
    return [definition.configured(), *filter(None, [known.imported()]), *hints]


def known_labels(definition: PoolDefinition, table: Table, blocks: Blocks, limits: Limits) -> Known:
    """What each row of `table` has in the pool's columns of labels."""
    where, given = (
        (definition.layout.label_column, definition.layout.tick_columns),
        definition.labels.spelled,
    )
    return labels_in(blocks, table, *where, given, definition.separator, limits)[1]


def checked_labels(names: list[str], limits: Limits) -> list[str]:
    if len(names) > limits.max_labels:
        raise limits.refusal("max_labels", "There are too many labels")
    if len(names) == 1 and ("," in names[0] or ";" in names[0]):
        raise Invalid(
            f"{names[0]!r} would be the pool's only label. Give each label in a field of its own."
        )
    seen: set[str] = set()
    for name in names:
        if label_key(name) in seen:
            raise Invalid(f"The label {name!r} is given twice, case aside. Give it once.")
        seen.add(label_key(name))
    return names
