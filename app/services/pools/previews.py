"""Show how a file would be read, without making a pool of it."""

from functools import partial

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN
from app.definition.label_set import LabelSet, checked_labels
from app.definition.new_pool import first_labels
from app.definition.options import PoolOptions
from app.definition.predictors import Predictor, PredictorView, warnings_of
from app.geometry.inputs import Progress
from app.limits import Limits
from app.services.context import Context
from app.services.pools.file_predictions import said_in_file
from app.services.pools.file_samples import first_pictures, first_rows
from app.services.pools.pool_catalog import ColumnView, columns_of
from app.services.pools.uploaded_file import Upload, parse
from app.tables.detail_columns import exported_details
from app.tables.label_columns import likely_label_column
from app.tables.layout_planning import plan_layout
from app.tables.model_columns import obvious_models, places_of
from app.tables.named_columns import obvious_label_column


class SuggestedModel(BaseModel):
    prediction_column: str
    confidence_column: str | None


class Preview(BaseModel):
    rows: int
    detected: dict[str, str | int]
    warnings: list[str]
    columns: list[ColumnView]
    sample: list[list[str]]  # the first rows, with long cells cut
    pictures: list[str]  # those of the first rows, as data URLs
    labels: list[str]  # those given, or else those in the label column
    known_rows: int  # how many rows have a label in the label column
    predictors: list[PredictorView]  # none until there are labels to match their predictions to
    header_in_doubt: bool  # the warnings then say what to set
    suggested_label_column: str | None  # the one with the labels of the tool that wrote the file
    likely_label_column: str | None  # a guess by its name or values, for checking its labels
    suggested_models: list[SuggestedModel]  # columns that are named as a model's output
    nested_fields: list[str]  # paths that are not among the columns, but can be named as one


def preview(context: Context, upload: Upload, options: PoolOptions) -> Preview:
    return context.in_file_worker(partial(_preview, upload, options, context.settings.limits))


def _preview(upload: Upload, options: PoolOptions, limits: Limits, _progress: Progress) -> Preview:
    parsed = parse(upload, options, limits)
    table = parsed.table
    options, labels, known = first_labels(table, parsed.blocks, options, limits)
    has_vectors, separator = parsed.dimensions is not None, options.separator
    layout = plan_layout(table, options.columns, labels, has_vectors, separator=separator)
    predictors: list[Predictor] = []
    if labels and (layout.models or parsed.probabilities or options.label_descriptions):
        checked_labels(options.labels or [], limits)
        label_set = LabelSet().with_added(labels).with_descriptions(options.label_descriptions)
        said = said_in_file(parsed, layout, label_set, separator, limits, bool(options.labels))
        predictors = [each.predictor for each in said]
    models = obvious_models(table)
    of_models = places_of([*models, *layout.models]) | exported_details(table.columns)
    return Preview(
        rows=table.rows,
        detected={"format": table.format, **table.detected},
        warnings=table.warnings + layout.warnings + warnings_of(predictors),
        columns=columns_of(layout),
        sample=first_rows(parsed, layout),
        pictures=first_pictures(parsed, layout),
        labels=labels,
        known_rows=int(np.sum(known.labels != UNKNOWN)),
        predictors=list(predictors),
        header_in_doubt="header_in_doubt" in table.detected,
        suggested_label_column=obvious_label_column(table),
        likely_label_column=likely_label_column(table, options.labels or [], of_models, separator),
        suggested_models=[
            SuggestedModel(
                prediction_column=table.columns[each.prediction],
                confidence_column=None
                if each.confidence is None
                else table.columns[each.confidence],
            )
            for each in models
        ],
        nested_fields=[column.name for column in layout.columns if not column.is_listed],
    )
