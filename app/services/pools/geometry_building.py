"""From a pool's rows to its geometry. The server's workers and `simulate` both come this way."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.arrays import Floats, Ints
from app.definition.pool_definition import Blocks, PoolDefinition
from app.geometry.encoders import Kind
from app.geometry.inputs import Inputs, Progress, Recipe
from app.settings import Settings
from app.tables.feature_values import FeatureValues, feature_values

if TYPE_CHECKING:
    from app.geometry.extra_views import ExtraViews
    from app.geometry.featurizer import Featurizer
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
        text_columns=definition.text_columns,
        images=contents.images if definition.table.has_images else None,
    )


def prepared(
    definition: PoolDefinition,
    contents: Contents,
    known: Ints,
    settings: Settings,
    progress: Progress,
    kept: Mapping[Kind, dict[str, str]] | None = None,
) -> "Prepared":
    # The numerical libraries take seconds to import. The server starts without them.
    from app.geometry.prepare import prepare

    warnings: list[str] = []

    def read() -> FeatureValues:
        values = feature_values(contents.blocks(), definition.layout)
        warnings.extend(values.warnings)
        return values

    progress("Reading the rows", 0)
    recipe = replace(_recipe(definition, settings), kept=kept or {})
    result = prepare(inputs_of(definition, contents, read), recipe, known, progress)
    return replace(result, warnings=[*warnings, *result.warnings])


def views_wanted(definition: PoolDefinition, settings: Settings) -> str:
    """The pool's `extra_views`, in which `auto` stands for the server's setting."""
    own = definition.options.extra_views
    return settings.extra_views if own == "auto" else own


def views(
    definition: PoolDefinition,
    contents: Contents,
    featurizer: "Featurizer",
    points: Callable[[], Floats],
    settings: Settings,
    progress: Progress,
    second_model: str | None = None,
) -> "ExtraViews | None":
    """The extra views of a prepared pool, if it wants any and has a text model."""
    from app.geometry.extra_views import extra_views, first_model

    wanted, model = views_wanted(definition, settings), first_model(featurizer)
    if wanted == "none" or model is None:
        return None
    progress("Reading the rows", 0)
    inputs = inputs_of(
        definition, contents, lambda: feature_values(contents.blocks(), definition.layout)
    )
    recipe = _recipe(definition, settings)
    return extra_views(
        inputs, points, model, recipe, progress, second_model, limited=wanted != "all"
    )


def _recipe(definition: PoolDefinition, settings: Settings) -> Recipe:
    scheduler = settings.dask_scheduler
    return replace(definition.recipe, offered=settings.offered, dask_scheduler=scheduler)
