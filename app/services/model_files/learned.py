"""What a pool has learned at one moment: taken from its owner, and made a model in a worker."""

from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.arrays import Array
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.errors import Conflict
from app.geometry.parallel import HERE, Workers
from app.learners.estimate.evidence import stack_of
from app.learners.labeling import Labeling
from app.learners.registry import load
from app.learners.snapshot import Snapshot
from app.runtime.loading import Loader
from app.runtime.owner import PoolOwner
from app.services.model_files.expected_file import definition_for, expected_by, labels_of
from app.services.results import current_labels
from app.settings import Settings
from app.store import array_files
from app.store.database import Database

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel
    from app.services.model_files.trained_model import TrainedModel

_NOTHING_LEARNED = "The pool has no labels to learn from yet. Answer some rows first."


@dataclass(frozen=True)
class Learned:
    """What a worker is given of the pool. It reads the geometry from the database."""

    pool_id: int
    definition: PoolDefinition
    prepared: PreparationRecord
    labeling: Labeling
    stack: dict[str, Array] | None
    by_vote: bool  # If so, a stack gives only the details.


def learned_by(pool: PoolOwner, detailed: bool) -> Learned:
    """Call it, and `trained`, in one turn of `pool.edits`.

    An edit could have the pool prepared anew, which erases the arrays that the worker reads.
    """
    found = current_labels.exact(pool)
    if not pool.read(lambda state: state.history.ledger.has_labels or state.history.hints_alone):
        raise Conflict(_NOTHING_LEARNED)
    prepared, now = pool.read_with_loop(lambda state, loop: (state.prepared, loop.snapshot()))
    if now.task.classes != len(found.definition.labels):  # An annotator has just added one.
        return learned_by(pool, detailed)
    by_vote = (stack := _labeling_stack(now)) is None
    if by_vote and now.task.is_multi:  # Nearest rows do not vote on sets.
        raise Conflict(_NOTHING_LEARNED)
    if detailed and by_vote:
        stack = stack_of(now)
    arrays = None if stack is None else load(f"{_arrays_module(found.labeling)}:to_arrays")(stack)
    return Learned(pool.id, found.definition, prepared, found.labeling, arrays, by_vote)


def _arrays_module(labeling: Labeling) -> str:
    return f"app.learners.models.{'set' if labeling.task.is_multi else 'model'}_arrays"


def _labeling_stack(now: Snapshot) -> "Model | SetModel | None":
    """The stack behind the pool's labels. The export has usually fitted it already."""
    if now.propagator != "stack":
        return None
    if now.task.is_multi:
        return _stack_without_words(now)
    if now.find is not None:
        return stack_of(now)  # A search never goes by the graph.
    labeling_model = load("app.learners.propagators.stack:labeling_model")
    model: Model | None = labeling_model(now.geometry, now.examples, now.seed, now.model, now.hints)
    return model


def _stack_without_words(now: Snapshot) -> "Model | SetModel | None":
    """A new row has only its nearest pool row's word counts, which would pull it to that row's set.

    Its own cannot be counted, since a file that named the counted words would give texts away.
    """
    if (stack := stack_of(now)) is None or "words" not in stack.basis.views:
        return stack
    return stack_of(replace(now, geometry=replace(now.geometry, words=None), model=None))


def trained(learned: Learned, settings: Settings, workers: Workers = HERE) -> "TrainedModel":
    """This is for a worker. The server starts without the numerical libraries."""
    from app.geometry.extra_views import ViewMaker
    from app.geometry.featurizer import Featurizer
    from app.learners.classifier import Classifier
    from app.services.model_files.trained_model import TrainedModel

    whole, prepared, maker = learned.definition, learned.prepared, None
    with closing(Database(settings.database)) as database:

        def read(folder: str) -> dict[str, Array]:
            return array_files.read_folder(database, learned.pool_id, folder)

        if learned.stack is None:
            with database.session() as session:
                place = learned.pool_id, prepared.geometry_folder
                points = array_files.read_array(session, *place, "points")
            classifier = Classifier.voting(points, learned.labeling, len(whole.labels), workers)
        else:
            geometry = Loader(database, settings.scratch).geometry(learned.pool_id, prepared)
            stack = load(f"{_arrays_module(learned.labeling)}:from_arrays")(learned.stack)
            classifier = Classifier.with_stack(
                geometry, learned.labeling, len(whole.labels), stack, learned.by_vote, workers
            )
        if classifier.views.keys() & set(prepared.views.names):
            maker = ViewMaker(read(prepared.view_folders(prepared.views.number)[1]))
            maker = maker.only(classifier.views)
        featurizer = Featurizer.from_arrays(read(prepared.featurizer_folder))
    definition = definition_for(
        expected_by(whole), labels_of(whole), whole.task_name, whole.separator
    )
    return TrainedModel(definition, featurizer, maker, classifier)
