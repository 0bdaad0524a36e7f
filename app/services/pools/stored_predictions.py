"""Keep a stored pool's predictions in step with an edit of its columns, labels or rows."""

from functools import partial

import numpy as np

from app.arrays import UNKNOWN, Bools
from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import PROBABILITIES, Predictor, column_source
from app.learners.events import Predicted
from app.learners.hints import Predictions
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.pools import stored_rows
from app.services.pools.file_predictions import said_in_columns
from app.tables.known_labels import means_no_label


def forgetting(source: str) -> Predicted:
    return Predicted(source, np.empty(0, np.int32), *Predictions.gaps(0))


def rematched(
    context: Context, pool: PoolOwner, definition: PoolDefinition
) -> tuple[PoolDefinition, list[Predicted]]:
    """`definition` with its models counted anew, and the events that take the pool's log there.

    It has no more rows than the pool. A prediction that matched keeps its label whatever that is
    called by now, as an imported label does.
    """
    before, table = pool.definition, definition.table
    if not before.predictors and not definition.layout.models:
        return definition, []
    logged = pool.read(lambda state: state.history.ledger.hints.predictions)
    blocks = partial(stored_rows.blocks, context.database, pool.id, definition)
    old = {each.source: each for each in before.predictors}
    new_names = definition.labels.by_key.keys() - before.labels.by_key.keys()
    if before.options.open_labels:  # Nobody waited for the labels of annotators to be matched.
        new_names = set(definition.labels.by_key)

    def is_current(predictor: Predictor) -> bool:
        # A new label such as "none" also matches cells that were plain gaps.
        could_match = any(predictor.unmatched or means_no_label(name) for name in new_names)
        could_match |= bool(predictor.unmatched) and definition.separator != before.separator
        return table.rows == before.table.rows and not could_match

    def gaps(source: str) -> Bools:
        return np.equal(logged.get(source, Predictions.gaps(0)).resized(table.rows).best, UNKNOWN)

    predictors: list[Predictor] = []
    events: list[Predicted] = []
    for model in definition.layout.models:
        source = column_source(table.columns[model.prediction])
        kept = old.pop(source) if model in before.layout.models else None
        if kept and is_current(kept):
            predictors.append(kept)
            continue
        said = said_in_columns(blocks, table, model, definition.labels, definition.separator)
        predictors.append(said.predictor)
        events += said.events(among=gaps(source) if kept else None)
    if any(each.source == PROBABILITIES for each in definition.predictors):
        array, predicted = old.pop(PROBABILITIES), int(np.sum(~gaps(PROBABILITIES)))
        predictors += [array.model_copy(update={"predicted": predicted})] if predicted else []
    return definition.but(predictors=predictors), [*map(forgetting, old), *events]
