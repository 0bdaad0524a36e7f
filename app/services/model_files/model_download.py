"""Hand out a pool's model as model.zip."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from app.arrays import UNKNOWN
from app.definition.predictors import column_source
from app.geometry.inputs import Progress
from app.learners.labeling import Labeling
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.model_files.learned import Learned, learned_by, trained
from app.services.model_files.model_format import Card, CertifiedPool
from app.services.results.current_labels import SOURCE_NAMES
from app.services.results.exports import written_to_file
from app.settings import Settings
from app.tables.wording import quoted


def download(context: Context, pool_id: int) -> tuple[Iterator[bytes], str | None]:
    """The file, and the pool's name."""
    pool = context.pools[pool_id]

    def write(path: Path) -> None:
        learned = learned_by(pool, detailed=True)
        card = pool.read(partial(_card, learned.labeling))
        context.in_file_worker(partial(_write, context.settings, learned, card, path))

    chunks = written_to_file(context, lambda path: pool.edits.run(write, path))
    return chunks, pool.definition.options.name


def _card(labeling: Labeling, state: PoolState) -> Card:
    history, names = state.history, state.definition.labels.names
    is_labeled, certificate, certified = labeling.labels != UNKNOWN, history.certificate, None
    by_source = np.bincount(labeling.sources[is_labeled], minlength=len(SOURCE_NAMES)).tolist()
    by_label = labeling.task.totals(labeling.labels).tolist()
    if certificate is not None and not certificate.stale:
        certified = CertifiedPool.model_validate(certificate, from_attributes=True)
    return Card(
        pool=state.definition.options.name or "",
        made_at=datetime.now(UTC).replace(microsecond=0),
        rows=len(labeling.labels),
        strategy=history.config.strategy,
        propagator=history.config.propagator,
        rows_by_source=dict(zip(SOURCE_NAMES[::-1], by_source[::-1], strict=True)),
        rows_by_label=dict(zip(names, by_label, strict=True)),
        hints=_hints(state),
        pool_certificate=certified,
    )


def _hints(state: PoolState) -> list[str]:
    hints, column = state.history.ledger.hints, column_source("")
    told = [] if hints.names is None else ["the labels' names"]
    return told + [
        f"the predictions in the column {quoted(source.removeprefix(column))}"
        if source.startswith(column)
        else f"another model's predictions ({source})"
        for source in hints.predictions
    ]


def _write(settings: Settings, learned: Learned, card: Card, path: Path, _: Progress) -> None:
    from app.services.model_files.model_zip import write_model  # The server starts without scipy.

    write_model(path, trained(learned, settings), card)
