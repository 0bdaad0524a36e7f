"""Labels that an annotator names with an answer. They are stored with it, or not at all."""

from collections.abc import Sequence

from app.definition.pool_definition import PoolDefinition
from app.errors import Invalid
from app.runtime.change import Change
from app.settings import Settings
from app.tables.known_labels import label_key
from app.tables.wording import quoted


def with_labels(
    definition: PoolDefinition, names: Sequence[str], settings: Settings
) -> PoolDefinition:
    """The definition with labels of these names. It is the same one if it has them all."""
    labels, by_key = definition.labels, {label_key(name): name for name in names}
    new = [" ".join(name.split()) for key, name in by_key.items() if key not in labels.by_key]
    if not new:
        return definition
    if not definition.options.open_labels:
        raise Invalid(
            f"This pool has no label {quoted(new[0])}, and annotators cannot add any. "
            "Choose one of its labels, or have an admin turn on open_labels."
        )
    if "" in by_key:
        raise Invalid("new_label has no visible character. Give the label a name.")
    if len(labels) + len(new) > settings.max_labels:
        raise settings.refusal("max_labels", "The pool has too many labels")
    grown = definition.with_labels(labels.with_added(new))
    grown.configured()  # It refuses a name that holds the separator.
    return grown


def grow(change: Change, definition: PoolDefinition) -> None:
    """Adopt the result of `with_labels`, in a turn of the pool's `definitions`.

    The learner goes on as it is, and no file or model is read, so this takes milliseconds.
    """
    if definition is not change.state.definition:
        change.set_definition(definition)
        change.apply(definition.configured(change.state.history.config.preparation))
        release_checks(change)


def release_checks(change: Change) -> None:
    """Where a row has several labels, a new one sets aside the answers that were to be checked."""
    state = change.state
    if state.definition.task.is_multi:
        for query in [query for query in state.queries.open.values() if query.kind != "first"]:
            change.save(query._replace(state="released"))
