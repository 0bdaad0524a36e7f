"""Give a pool that exists a model's probabilities."""

from functools import partial
from pathlib import Path

from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import PROBABILITIES
from app.errors import Invalid
from app.geometry.inputs import Progress
from app.limits import Limits
from app.services.context import Context
from app.services.pools.editing import adopt
from app.services.pools.file_predictions import Said, said_in_array, with_said
from app.services.pools.stored_predictions import forgetting
from app.services.pools.uploaded_file import Upload


def replace(context: Context, pool_id: int, upload: Upload) -> None:
    if upload.vectors or upload.probabilities:
        raise Invalid("Send the probabilities as the field `file`, and no other file.")
    pool, limits = context.pools[pool_id], context.settings.limits

    def edit() -> None:
        before = pool.definition
        said = context.in_file_worker(partial(_read, upload.file, before, limits))
        others = [each for each in before.predictors if each.source != PROBABILITIES]
        definition, predicted = with_said(before.but(predictors=others), [said])
        adopt(context, pool, definition, predicted=[forgetting(PROBABILITIES), *predicted])

    pool.edit(edit)


def _read(path: Path, definition: PoolDefinition, limits: Limits, _progress: Progress) -> Said:
    return said_in_array(
        path, definition.table.rows, definition.labels, definition.separator, limits
    )
