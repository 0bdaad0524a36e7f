"""Whether the options that say what a pool is for fit together."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.definition.options import PoolOptions

FIND = "find"  # The strategy that the option of the same name chooses.
LABEL_TARGETS = ("target_recall", "target_precision")
TARGETS = ("target_error", *LABEL_TARGETS)


def misfit(options: "PoolOptions") -> str | None:
    """The first reason why they do not, with its cure."""
    targets = [name for name in TARGETS if getattr(options, name) is not None]
    of_label = [name for name in targets if name in LABEL_TARGETS]
    if options.find is None and options.strategy == FIND:
        return (
            "The strategy find needs a label to look for. Name it in `find`, "
            "or choose another strategy."
        )
    if options.find is not None and options.strategy != FIND:
        return (
            f"`find` has a strategy of its own, and cannot use {options.strategy}. "
            "Leave out the strategy, or remove `find`."
        )
    if of_label and options.find is None:
        return f"{of_label[0]} is about one label. Name it in `find`, or remove {of_label[0]}."
    if options.scope == "confident" and of_label:
        return (
            f"{of_label[0]} is about all rows, and `scope` is set to the confident ones. "
            f"Set `scope` to all, or remove {of_label[0]}."
        )
    if options.scope == "confident" and options.target_error is None:
        return (
            "To certify the confident rows, the pool needs a target_error. "
            "Give one, or set `scope` to all."
        )
    if options.count_labels and targets:
        return (
            f"count_labels spends the budget on the labels' shares, and none on {targets[0]}. "
            "Keep one of the two."
        )
    if options.count_labels and not options.budget:
        return "count_labels needs a `budget`, which says how many answers the count may take."
    return None
