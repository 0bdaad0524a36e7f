"""Read other models' predictions from a file, for the log or for labeling the file's rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.arrays import UNKNOWN, Bools
from app.definition.label_set import LabelSet
from app.definition.pool_definition import Blocks, PoolDefinition
from app.definition.predictors import PROBABILITIES, Predictor, column_source
from app.errors import Invalid
from app.learners.events import Predicted
from app.learners.hints import MOST_RANKED, Predictions
from app.limits import Limits
from app.services.pools.uploaded_file import Parsed
from app.tables.column_names import Finder
from app.tables.confidences import Confidences, column_confidences
from app.tables.layout import Layout
from app.tables.model_columns import ModelColumns
from app.tables.predicted_labels import PredictedLabels, predicted_labels
from app.tables.predicted_sets import predicted_sets
from app.tables.table import Table
from app.tables.wording import listed, quoted


@dataclass(frozen=True)
class Said:
    """What one model says of each row of a table."""

    predictor: Predictor
    predictions: Predictions

    def events(self, first: int = 0, among: Bools | None = None) -> list[Predicted]:
        """For a table that begins at the pool's row `first`. Gaps need no event."""
        has_label = self.predictions.best != UNKNOWN
        rows = np.flatnonzero(has_label if among is None else has_label & among).astype(np.int32)
        labels, confidence = self.predictions
        event = Predicted(self.predictor.source, first + rows, labels[rows], confidence[rows])
        return [event] if len(rows) else []


def said_in_columns(
    blocks: Blocks, table: Table, model: ModelColumns, labels: LabelSet, separator: str | None
) -> Said:
    if separator is None:
        found, sure = _one_label_each(blocks, table, model, labels)
    else:
        found, sure = predicted_sets(blocks, table, model, separator, labels.spelled)
    predictor = Predictor(
        source=column_source(name := table.columns[model.prediction]),
        name=name,
        confidence_column=None if model.confidence is None else table.columns[model.confidence],
        predicted=int(np.sum(found.labels[:, 0] != UNKNOWN)),
        unmatched=found.unmatched,
        unmatched_examples=found.examples,
        unread=sure.unread,
        unread_example=sure.example,
    )
    return Said(predictor, Predictions(found.labels, sure.values))


def _one_label_each(
    blocks: Blocks, table: Table, model: ModelColumns, labels: LabelSet
) -> tuple[PredictedLabels, Confidences]:
    found = predicted_labels(blocks(), table, model.prediction, list(labels.spellings))
    numbers = np.array([*labels.spellings.values(), UNKNOWN], np.int32)[found.labels]
    sure = Confidences(np.full(table.rows, np.nan, np.float32))
    if model.confidence is not None:
        sure = column_confidences(blocks, table, model.confidence)
        sure.values[numbers == UNKNOWN] = np.nan
    return replace(found, labels=numbers[:, None]), replace(sure, values=sure.values[:, None])


def said_in_array(
    path: Path, rows: int, labels: LabelSet, separator: str | None, limits: Limits
) -> Said:
    from app.tables.probabilities import read_probabilities  # The server starts without readers.

    is_multi = separator is not None
    found = Predictions(
        *read_probabilities(path, rows, labels.names, MOST_RANKED, limits, is_multi)
    )
    predicted = int(np.sum(found.best != UNKNOWN))
    return Said(Predictor(source=PROBABILITIES, name=PROBABILITIES, predicted=predicted), found)


def said_in_file(
    parsed: Parsed,
    layout: Layout,
    labels: LabelSet,
    separator: str | None,
    limits: Limits,
    is_ordered: bool = True,
) -> list[Said]:
    """For a file in the pool's order of columns. `is_ordered`: the admin set the labels' order."""
    said = [
        said_in_columns(parsed.blocks, parsed.table, each, labels, separator)
        for each in layout.models
    ]
    if parsed.probabilities is not None:
        said.append(
            said_in_array(parsed.probabilities, parsed.table.rows, labels, separator, limits)
        )
        said[-1].predictor.assumed_order = None if is_ordered else listed(labels.names)
    return said


def with_said(
    definition: PoolDefinition, said: Iterable[Said], first: int = 0
) -> tuple[PoolDefinition, list[Predicted]]:
    """The definition that counts a file's predictions too, and the events that log them."""
    predictors, events = {each.source: each for each in definition.predictors}, []
    for each in said:
        old = predictors.get(each.predictor.source)
        predictors[each.predictor.source] = old.joined(each.predictor) if old else each.predictor
        events += each.events(first)
    return definition.but(predictors=list(predictors.values())), events


def predictions_for_new_rows(
    definition: PoolDefinition, parsed: Parsed, limits: Limits
) -> dict[str, Predictions]:
    """What the pool's models say of a file that is only to be labeled, by source.

    A model whose column the file lacks is left out. Doubts are added to the file's warnings.
    """
    table, said = parsed.table, {}
    for model in definition.layout.models:
        name = definition.table.columns[model.prediction]
        if (at := _place(definition.table, table, model.prediction)) is None:
            table.warnings.append(
                f"The file has no column {quoted(name)}, so that model is left out."
            )
            continue
        columns = ModelColumns(
            prediction=at, confidence=_place(definition.table, table, model.confidence)
        )
        said[column_source(name)] = said_in_columns(
            parsed.blocks, table, columns, definition.labels, definition.separator
        )
    if parsed.probabilities is not None:
        if all(each.source != PROBABILITIES for each in definition.predictors):
            raise Invalid("This pool has no probabilities. Send the rows without `probabilities`.")
        said[PROBABILITIES] = said_in_array(
            parsed.probabilities, table.rows, definition.labels, definition.separator, limits
        )
    table.warnings += [warning for each in said.values() for warning in each.predictor.warnings]
    return {source: each.predictions for source, each in said.items()}


def _place(pool: Table, file: Table, column: int | None) -> int | None:
    """Where a column of the pool is in a new file. With no header, only the same width tells."""
    if column is None:
        return None
    if file.detected.get("header_row") == 0:
        return column if len(file.columns) == len(pool.columns) else None
    return Finder(file.columns).get(pool.columns[column])
