"""Cut a pool's definition down to what reading new rows needs, and build one from that again.

A definition quotes cells, in its profiles and warnings. What is left of it here quotes none.
"""

from collections.abc import Sequence

from app.definition.label_set import KeptLabel, LabelSet
from app.definition.options import PoolOptions
from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import PROBABILITIES, Predictor
from app.learners.tasks import MULTI_LABEL
from app.services.model_files.model_format import (
    ExpectedColumn,
    ExpectedFile,
    ModelLabel,
    OtherModel,
)
from app.tables.column_names import placeholder
from app.tables.conventions import parts_of
from app.tables.layout import Column, Layout
from app.tables.model_columns import ModelColumns, places_of
from app.tables.table import NestedField, Part, Profile, Table


def expected_by(definition: PoolDefinition) -> ExpectedFile:
    table, layout = definition.table, definition.layout
    first = parts_of(table)[0]
    commas, days = set(first.decimal_comma), set(first.day_first)

    def expected(at: int, column: Column) -> ExpectedColumn:
        nested = table.fields.get(at)
        return ExpectedColumn(
            # The keys within a cell of JSON may be data themselves.
            name=placeholder(at) if nested and column.role == "ignored" else column.name,
            kind=column.kind,
            role=column.role,
            inside=nested.parent if nested else None,
            names_picture=at in table.picture_columns,
            decimal_comma=at in commas,
            day_first=at in days if table.profiles[at].dates else None,
        )

    return ExpectedFile(
        columns=[expected(at, column) for at, column in enumerate(layout.columns)],
        has_semicolons=table.detected.get("delimiter") == ";",
        has_images=table.has_images,
        gray_range=table.gray_range,
        image_shape=layout.image_shape,
        vector_dimensions=definition.vector_dimensions,
        other_models=[OtherModel(**model.model_dump()) for model in layout.models],
        takes_probabilities=any(each.source == PROBABILITIES for each in definition.predictors),
    )


def labels_of(definition: PoolDefinition) -> list[ModelLabel]:
    labels = definition.labels.labels
    return [ModelLabel(name=label.name, former_names=label.former_names) for label in labels]


def definition_for(
    expected: ExpectedFile, labels: Sequence[ModelLabel], task: str, separator: str | None
) -> PoolDefinition:
    """That of a pool without rows. Raises ValueError if the parts do not fit together."""
    if (task == MULTI_LABEL) != (separator is not None):
        raise ValueError("only the task multi_label has a label_separator, and it needs one")
    if separator is not None and any(separator in label.name for label in labels):
        raise ValueError("a label holds the label_separator")
    options = (
        PoolOptions(multi_label=True, label_separator=separator) if separator else PoolOptions()
    )
    columns, names = list(enumerate(expected.columns)), [each.name for each in expected.columns]
    models = [ModelColumns(**model.model_dump()) for model in expected.other_models]
    if max(places_of(models), default=-1) >= len(columns):
        raise ValueError("another model's labels are in a column that it does not name")
    part = Part(
        decimal_comma=[at for at, column in columns if column.decimal_comma],
        day_first=[at for at, column in columns if column.day_first],
    )
    table = Table(
        format="",
        columns=names,
        headers=names,
        rows=0,
        has_images=expected.has_images,
        picture_columns=[at for at, column in columns if column.names_picture],
        detected={"delimiter": ";"} if expected.has_semicolons else {},
        profiles=[Profile(dates=int(column.day_first is not None)) for _, column in columns],
        parts=[part],
        fields={at: NestedField(parent=c.inside) for at, c in columns if c.inside is not None},
        gray_range=expected.gray_range,
    )
    layout = Layout(
        columns=[Column(name=each.name, kind=each.kind, role=each.role) for _, each in columns],
        models=models,
        image_shape=expected.image_shape,
        parts=[part],
    )
    array = Predictor(source=PROBABILITIES, name=PROBABILITIES, predicted=0)
    return PoolDefinition(
        options=options,
        labels=LabelSet(labels=[KeptLabel(id=at, **vars(each)) for at, each in enumerate(labels)]),
        table=table,
        layout=layout,
        vector_dimensions=expected.vector_dimensions,
        predictors=[array] if expected.takes_probabilities else [],
        task_name=task,
    )
