"""The steps of `neighbor_graph` for a large pool, a block of rows at a time."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Sparse
from app.geometry.blocks import Groups, blocks_of, grouped, stacked_sparse
from app.geometry.cores import on_cores
from app.geometry.inputs import Progress
from app.geometry.large_search import COMPARISONS_FOR_LINKS, LargeSearch
from app.geometry.neighbor_graph import NEIGHBORS, OWN_SHARE, SMOOTHING_STEPS, itself, link_weights
from app.geometry.parallel import Workers
from app.large_arrays import large_array


def neighbor_graph(points: Floats, seed: int, workers: Workers) -> Sparse:
    search = LargeSearch(seed, workers, "Finding neighbors", COMPARISONS_FOR_LINKS)
    targets, weights = search.nearest(points, points, NEIGHBORS + 1)
    rows, width = targets.shape
    for span in blocks_of(rows):  # The distances turn into weights, in place.
        unlinked = itself(targets[span], span.start)
        targets[span][unlinked], weights[span][unlinked] = -1, 0
        weights[span] = link_weights(weights[span]) / 2

    def leaving(span: slice) -> tuple[Ints, Ints]:
        return targets[span].ravel(), np.arange(span.start * width, span.stop * width)

    arriving = _by_block_of_target(leaving, rows)

    def block(number: int, span: slice) -> Sparse:
        ends, out = leaving(span)
        out, back = out[ends >= 0], arriving.of(number)
        own = np.concatenate([out // width, targets.take(back)])
        others = np.concatenate([ends[ends >= 0], back // width])
        return _block(weights.take(np.concatenate([out, back])), own, others, span, rows)

    return _joined(block, rows, workers.progress)


def with_copies(graph: Sparse, firsts: Ints, place_of: Ints, progress: Progress) -> Sparse:
    rows = len(place_of)

    def leaving(span: slice) -> tuple[Ints, Ints]:
        originals, own = firsts[place_of[span]], np.arange(span.start, span.stop)
        return originals[originals != own], own[originals != own]

    arriving = _by_block_of_target(leaving, rows)

    def block(number: int, span: slice) -> Sparse:
        low, high = np.searchsorted(firsts, [span.start, span.stop])
        edges = graph[low:high].tocoo()
        (originals, copies), back = leaving(span), arriving.of(number)
        own = np.concatenate([firsts[low + edges.row], copies, firsts[place_of[back]]])
        others = np.concatenate([firsts[edges.col], originals, back])
        weights = np.concatenate([edges.data, np.ones(len(copies) + len(back), np.float32)])
        return _block(weights, own, others, span, rows)

    return _joined(block, rows, progress)


def smooth(points: Floats, graph: Sparse, progress: Progress) -> Floats:
    def mixed(before: Floats, span: slice) -> Floats:
        links = graph[span]
        shares = (1 - OWN_SHARE) / np.maximum(links.sum(axis=1), 1e-30)
        return np.asarray((links @ before) * shares[:, None] + OWN_SHARE * points[span])

    def report(step: int, stage: str, done: float) -> None:
        progress(stage, (step + done) / SMOOTHING_STEPS)

    spans, before = blocks_of(len(points)), points
    turns = [large_array(points.shape, np.float32) for _ in range(2)]
    for step in range(SMOOTHING_STEPS):
        # A block reads rows from all over the pool, so it is not worth sending to a cluster.
        here, after = Workers(partial(report, step)), turns[step % 2]
        results = on_cores(
            here, "Smoothing the features", partial(mixed, before), spans, len(spans)
        )
        for span, result in zip(spans, results, strict=True):
            after[span] = result
        before = after
    return before


def _by_block_of_target(leaving: Callable[[slice], tuple[Ints, Ints]], rows: int) -> Groups:
    """Sort links by the block in which they end. `leaving` gives their targets and numbers."""
    spans = blocks_of(rows)

    def pairs() -> Iterator[tuple[Ints, Ints]]:
        return ((targets // spans[0].stop, numbers) for targets, numbers in map(leaving, spans))

    return grouped(pairs, len(spans))


def _block(weights: Floats, own: Ints, others: Ints, span: slice, rows: int) -> Sparse:
    """The rows of the graph in a span. The weights of a link that is given twice are added."""
    return sparse.csr_array((weights, (own - span.start, others)), (span.stop - span.start, rows))


def _joined(block: Callable[[int, slice], Sparse], rows: int, progress: Progress) -> Sparse:
    spans = list(enumerate(blocks_of(rows)))
    stage = "Linking the rows"
    made = on_cores(Workers(progress), stage, lambda numbered: block(*numbered), spans, len(spans))
    return stacked_sparse(made, rows)
