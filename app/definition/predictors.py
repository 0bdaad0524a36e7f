"""The other models whose predictions came with a pool's files. What they say is in the log."""

from typing import Self

from pydantic import BaseModel

from app.tables.confidences import CURE
from app.tables.predicted_labels import MOST_EXAMPLES
from app.tables.wording import counted, listed, quoted

PROBABILITIES = "probabilities"


def column_source(name: str) -> str:
    return f"column:{name}"


class PredictorView(BaseModel):
    source: str  # its key in the log
    name: str
    confidence_column: str | None = None
    predicted: int  # the rows to which it gives a label
    unmatched: int = 0  # the rows whose cell matches no label, and which count as gaps


class Predictor(PredictorView):
    unmatched_examples: list[str] = []
    unread: int = 0  # the rows whose confidence could not be read
    unread_example: str | None = None
    # For probabilities that came without `labels`: the first labels, in the order that was taken.
    assumed_order: str | None = None

    def joined(self, more: "Predictor") -> Self:
        """With the counts of further rows."""
        examples = list(dict.fromkeys(self.unmatched_examples + more.unmatched_examples))
        return self.model_copy(
            update={
                "predicted": self.predicted + more.predicted,
                "unmatched": self.unmatched + more.unmatched,
                "unmatched_examples": examples[:MOST_EXAMPLES],
                "unread": self.unread + more.unread,
                "unread_example": self.unread_example or more.unread_example,
            }
        )

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.unmatched:
            warnings.append(
                f"In the column {quoted(self.name)}, no label matches "
                f"{counted(self.unmatched, 'prediction')}, such as "
                f"{listed(self.unmatched_examples)}. The learner takes those for gaps. "
                "To use them, add the labels, or spell them as the pool does."
            )
        if self.unread:
            warnings.append(
                f"In the column {quoted(self.confidence_column or '')}, the scale of the rest does "
                f"not fit {counted(self.unread, 'cell')}, such as "
                f"{quoted(self.unread_example or '')}. Those predictions are used without a "
                f"confidence. {CURE}"
            )
        if self.assumed_order:
            warnings.append(
                f"The probabilities were read in the order {self.assumed_order}. "
                "If theirs is another, list the labels in that order."
            )
        return warnings


def warnings_of(predictors: list[Predictor]) -> list[str]:
    return [warning for predictor in predictors for warning in predictor.warnings]
