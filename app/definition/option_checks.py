"""Refuse options that do not fit a pool's labels or columns. Each refusal names its cure."""

from collections.abc import Sequence

from app.definition.label_set import LabelSet
from app.definition.options import PoolOptions
from app.definition.predictors import Predictor
from app.errors import Invalid
from app.learners.propagators import propagator_named
from app.learners.strategies import strategy_named
from app.tables.label_lists import names_in
from app.tables.layout import Layout
from app.tables.wording import quoted


def check_open_labels(options: PoolOptions, labels: LabelSet, task_name: str) -> None:
    if not options.open_labels:
        if not labels:
            raise Invalid("The pool has no labels yet. Add one before you turn open_labels off.")
        return
    cure = "Turn open_labels off once the labels are known"
    if options.find is not None:
        raise Invalid(f"`find` cannot serve a pool with open_labels. {cure}, or remove `find`.")
    if options.llm_rows:
        raise Invalid(
            f"The LLM chooses among fixed labels, so it cannot serve a pool with open_labels. "
            f"{cure}, or set llm_rows to 0."
        )
    if not strategy_named(options.strategy, task_name).follows_new_labels:
        raise Invalid(
            f"The strategy {options.strategy} needs fixed labels, so it cannot serve a pool "
            f"with open_labels. {cure}, or choose auto."
        )


def check_multi_label(options: PoolOptions, labels: LabelSet, separator: str) -> None:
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
    for name in labels.names:
        if names_in(f"{name}{separator}{name}", separator) != [name, name]:
            raise Invalid(
                f"The label {quoted(name)} would not be told from a list of labels with "
                f"{quoted(separator)} between them. Rename it, or set another label_separator."
            )


def check_what_is_known(
    options: PoolOptions, layout: Layout, predictors: Sequence[Predictor], propagator: str
) -> None:
    if predictors and propagator != "stack":
        what = "prediction_column" if layout.models else "probabilities"
        raise Invalid(
            f"Only the propagator stack reads another model's predictions, and this pool's "
            f"would be {propagator}. Set propagator to stack, or do without {what}."
        )
    if options.check_imported and not layout.label_places:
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
