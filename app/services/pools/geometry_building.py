"""From a pool's rows to its geometry. The server's workers and `simulate` both come this way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.arrays import Floats, Ints
from app.definition.pool_definition import Blocks, PoolDefinition
from app.geometry.inputs import Inputs, Progress
from app.settings import Settings
from app.tables.feature_values import FeatureValues, feature_values

if TYPE_CHECKING:
    from app.geometry.prepare import Prepared


@dataclass(frozen=True)
class Contents:
    blocks: Blocks
    images: Callable[[], Iterable[bytes]]
    vectors: Floats | None


def inputs_of(
    definition: PoolDefinition, contents: Contents, read: Callable[[], FeatureValues]
) -> Inputs:
    if contents.vectors is not None:
        return Inputs(len(contents.vectors), vectors=contents.vectors)
    values = read()
    return Inputs(
        values.rows,
        numeric=values.numeric,
        pixels=definition.layout.image_shape is not None,
        categories=values.categories,
        texts=values.texts,
        images=contents.images if definition.table.has_images else None,
    )


def prepared(
    definition: PoolDefinition,
    contents: Contents,
    known: Ints,
    settings: Settings,
    progress: Progress,
) -> "Prepared":
    # The numerical libraries take seconds to import. The server starts without them.
    from app.geometry.prepare import prepare

    warnings: list[str] = []

    def read() -> FeatureValues:
        values = feature_values(contents.blocks(), definition.layout)
        warnings.extend(values.warnings)
        return values

    progress("Reading the rows", 0)
    recipe = replace(
        definition.recipe,
        text_model=settings.text_model,
        image_model=settings.image_model,
        dask_scheduler=settings.dask_scheduler,
    )
    result = prepare(inputs_of(definition, contents, read), recipe, known, progress)
    return replace(result, warnings=[*warnings, *result.warnings])
