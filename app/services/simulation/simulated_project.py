"""Try the service on a file whose labels are known, with one column as the annotator."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from app.arrays import Floats, Ints
from app.definition.known_sets import Known
from app.definition.new_pool import first_definition, opening
from app.definition.options import PoolOptions
from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import warnings_of
from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.geometry.inputs import Progress
from app.geometry.label_points import label_points
from app.learners.events import Named, Predicted
from app.learners.simulated_people import voting
from app.learners.simulation import Run, simulate
from app.services.llm.chat_endpoint import ChatEndpoint
from app.services.llm.llm_checks import check_llm
from app.services.llm.simulated_llm import llm_opening
from app.services.pools import geometry_building
from app.services.pools.file_predictions import said_in_file, with_said
from app.services.pools.model_checks import check_models
from app.services.pools.uploaded_file import Upload, parse
from app.services.simulation.simulated_truth import read_truth, with_first
from app.services.simulation.vote_file import read_votes
from app.settings import Settings


@dataclass(frozen=True)
class SimulatedProject:
    definition: PoolDefinition
    geometry: Geometry
    known: Known
    hints: list[Predicted | Named]
    truth: Ints
    names: list[str]  # of the true labels, of which a pool with open labels has only the first few
    warnings: list[str]
    votes: Floats | None  # What real people said of each row, if the answers are drawn from that.

    @classmethod
    def prepare(
        cls,
        upload: Upload,
        truth_column: str,
        options: PoolOptions,
        settings: Settings,
        progress: Progress,
        vote_file: Path | None = None,
    ) -> Self:
        if options.overlap:
            raise Invalid("simulate asks for no second opinions, so leave overlap out.")
        if vote_file and options.multi_label:
            raise Invalid(
                "--votes draws one label for each answer, so it cannot serve multi_label."
            )
        check_models(options, settings)
        progress("Reading the file", 0)
        parsed = parse(upload, options, settings.limits)
        table = parsed.table
        labels, truth, columns, truth_notes = read_truth(
            parsed, truth_column, options, settings.limits
        )
        is_ordered = bool(options.labels)
        hidden = [*(options.ignore_columns or []), *(table.columns[at] for at in columns)]
        given = options.labels if options.open_labels else labels
        options = options.model_copy(update={"labels": given, "ignore_columns": hidden})
        definition, known = first_definition(
            table, parsed.blocks, options, parsed.dimensions, settings.limits
        )
        if options.open_labels:
            labels, truth = with_first(definition.labels, labels, truth)
        votes = None
        if vote_file:
            votes, vote_notes = read_votes(vote_file, parsed, labels, settings.limits)
            truth_notes += vote_notes
        said = said_in_file(
            parsed,
            definition.layout,
            definition.labels,
            definition.separator,
            settings.limits,
            is_ordered,
        )
        definition, predicted = with_said(definition, said)
        definition.configured()  # Refuse a method that does not fit before the slow part.
        check_llm(definition, endpoint := ChatEndpoint.of(settings))
        if options.llm_rows and any(definition.layout.columns[at].shown for at in columns):
            raise Invalid(f"{truth_column!r} is the truth, and the LLM must not see it. Hide it.")
        contents = geometry_building.Contents(parsed.blocks, parsed.images, parsed.vectors())
        result = geometry_building.prepared(definition, contents, known.labels, settings, progress)
        warnings = table.warnings + truth_notes + definition.layout.warnings
        warnings += warnings_of(definition.predictors) + result.warnings
        geometry = result.geometry
        # The simulated annotator starts once the extra views have joined.
        views = geometry_building.views(
            definition, contents, result.featurizer, lambda: geometry.points, settings, progress
        )
        if views is not None:
            geometry = replace(geometry, views={**geometry.views, **views.spaces})
            warnings += views.plan.warnings
        names = Named(label_points(result.featurizer, definition.label_wordings))
        hints: list[Predicted | Named] = [*predicted, names]
        if options.llm_rows and endpoint is not None:
            log = opening(definition, known, hints)
            more, notes = llm_opening(endpoint, definition, parsed.blocks, geometry, log, progress)
            hints, warnings = [*hints, *more], warnings + notes
        return cls(definition, geometry, known, hints, truth, labels, warnings, votes)

    def run(
        self,
        seed: int,
        checkpoints: Collection[int],
        noise: float,
        team: int,
        lag: int,
        answered: Callable[[int], None],
    ) -> Run:
        definition = self.definition.but(
            options=self.definition.options.model_copy(update={"seed": seed})
        )
        return simulate(
            self.geometry,
            opening(definition, self.known, self.hints),
            self.truth,
            checkpoints=checkpoints,
            noise=noise,
            answering=None if self.votes is None else voting(self.votes, seed),
            team=team,
            lag=lag,
            on_answer=lambda loop: answered(loop.history.ledger.spent),
        )

    def after(self, run: Run) -> tuple[PoolDefinition, Ints]:
        """The definition with the labels that a run has added, and the truth by its numbers."""
        definition = self.definition
        if not definition.options.open_labels:
            return definition, self.truth
        added = [self.names[label] for label in run.naming.found[len(definition.labels) :]]
        grown = definition.but(labels=definition.labels.with_added(added))
        return grown, run.naming.renumbered(self.truth)
