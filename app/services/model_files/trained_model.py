"""Label a file of new rows. The predictions route and `fewlabel predict` both come this way."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from app.arrays import Floats, Ints
from app.definition.options import FileOptions
from app.definition.pool_definition import PoolDefinition
from app.geometry.extra_views import ViewMaker
from app.geometry.featurizer import Featurizer
from app.geometry.inputs import Inputs, Progress
from app.geometry.neighbors import EXACT_ROWS
from app.geometry.parallel import HERE, Workers
from app.learners.classifier import Classifier, Labeled
from app.learners.hints import Predictions
from app.learners.knowledge import Source
from app.learners.label_probabilities import agreeing
from app.learners.labeling import Guesses, Labeling
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import blank
from app.limits import Limits
from app.services.pools.file_predictions import predictions_for_new_rows
from app.services.pools.geometry_building import Contents, inputs_of
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.tables.detail_columns import DetailFile, packed, packed_sets
from app.tables.feature_values import FeatureValues, values_for_prediction
from app.tables.table import Block

BATCH_ROWS, BATCH_BYTES = 5_000, 2**25
# A file gets a warning if this share of its rows is less than half familiar.
MANY_UNFAMILIAR = 0.1


@dataclass(frozen=True)
class TrainedModel:
    definition: PoolDefinition  # As `expected_file.definition_for` makes it.
    featurizer: Featurizer
    view_maker: ViewMaker | None
    classifier: Classifier

    def read(self, upload: Upload, options: FileOptions, limits: Limits) -> Parsed:
        parsed = parse(upload, options, limits, like=self.definition.table, joins=False)
        parsed.check_matches(self.definition.table, self.definition.vector_dimensions)
        return parsed

    def label(
        self,
        parsed: Parsed,
        limits: Limits,
        detailed: bool,
        progress: Progress,
        workers: Workers = HERE,
    ) -> tuple[Labeling, DetailFile | None]:
        """Only a batch of the rows is in memory at a time. Doubts join the file's warnings."""
        table, classes = parsed.table, self.classifier.classes
        said = predictions_for_new_rows(self.definition, parsed, limits)
        guesses = Guesses.unknown(table.rows)
        sources = np.full(table.rows, Source.PROPAGATED, np.int8)
        labeling, unfamiliar = Labeling(guesses.labels, sources, guesses.confidence), 0
        # Each chunk numbers its sets in its own way, so they are numbered again at the end.
        is_multi = self.definition.task.is_multi
        ticks = blank(table.rows if is_multi else 0, classes)

        def details() -> Iterator[Ints]:
            nonlocal unfamiliar
            done = 0
            for chunk in self._chunks(parsed, said, detailed, workers):
                rows = np.arange(done, done := done + len(chunk.familiarity))
                labeling.labels[rows] = chunk.guesses.labels
                labeling.confidence[rows] = chunk.guesses.confidence
                unfamiliar += int(np.sum(chunk.familiarity < 0.5))
                progress("Labeling the rows", done / table.rows)
                if isinstance(task := chunk.guesses.task, MultiLabel):
                    ticks[rows] = task.ticks_of(chunk.guesses.labels)
                    if chunk.chances is not None:
                        yield packed_sets(task.members(chunk.guesses.labels), chunk.chances)
                elif detailed:
                    yield packed(*agreeing(chunk.chances, labeling, classes, rows))

        file = DetailFile.of(parsed.scratch / "details", details())
        if is_multi:
            task, labels = MultiLabel(classes).listing(ticks)
            labeling = replace(labeling, labels=labels, task=task)
        if unfamiliar >= MANY_UNFAMILIAR * table.rows:
            table.warnings.append(
                f"{unfamiliar:,} of {table.rows:,} rows {'is' if unfamiliar == 1 else 'are'} "
                "unlike any in the pool, and got a low confidence. Check that the columns mean "
                "what the pool's do, in the same units."
            )
        return labeling, file if detailed else None

    def _chunks(
        self, parsed: Parsed, said: Mapping[str, Predictions], detailed: bool, workers: Workers
    ) -> Iterator[Labeled]:
        images, done = parsed.images(), 0
        for blocks in self._batches(parsed.blocks()):
            rows = slice(done, done := done + sum(block.count for block in blocks))
            inputs = self._inputs(parsed, blocks, rows, images)
            points = self.featurizer.transform(inputs, workers)
            views = self.featurizer.views_within(points)
            if self.view_maker is not None and self.classifier.asks_stack(detailed):
                views |= self.view_maker.transform(inputs, points, workers)
            own = {source: each.of_rows(rows) for source, each in said.items()}
            yield from self.classifier.label(points, views, own, detailed, workers)

    def _batches(self, blocks: Iterable[Block]) -> Iterator[list[Block]]:
        """The search in a large pool has a cost for each batch, so its batches grow with it."""
        pool = self.classifier.pool.points
        most_rows = max(BATCH_ROWS, len(pool) // 4 if len(pool) > EXACT_ROWS else 0)
        batch: list[Block] = []
        rows = size = 0
        for block in blocks:
            if rows >= most_rows or size >= max(BATCH_BYTES, pool.nbytes):
                yield batch
                batch, rows, size = [], 0, 0
            batch.append(block)
            rows, size = rows + block.count, size + len(block.payload)
        yield batch

    def _inputs(
        self, parsed: Parsed, blocks: list[Block], rows: slice, images: Iterator[bytes]
    ) -> Inputs:
        def read() -> FeatureValues:
            values = values_for_prediction(blocks, parsed.table, self.definition.layout)
            if rows.start == 0:  # They are about the whole file.
                parsed.table.warnings += values.warnings
            return values

        vectors: Floats | None = None
        if parsed.dimensions is not None:
            vectors = np.array(np.load(parsed.vectors_file, mmap_mode="r")[rows])
        contents = Contents(lambda: blocks, lambda: islice(images, rows.stop - rows.start), vectors)
        return inputs_of(self.definition, contents, read)
