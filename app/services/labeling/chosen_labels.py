"""The labels that a request names for a row, and how a query keeps them."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

from app.definition.label_set import Label, LabelSet
from app.definition.pool_definition import PoolDefinition
from app.store.query_records import QueryRecord
from app.store.schema import Query

# Labels by name or id.
Given: TypeAlias = str | int | list[str] | list[int]


class Chosen(NamedTuple):
    """Labels by their positions of today."""

    numbers: list[int]
    # Where a row has several labels, those that were added later, or merged with such a one.
    unsaid: list[int]

    @classmethod
    def named(
        cls,
        definition: PoolDefinition,
        given: Given,
        newest_id: int | None = None,
        typed: Sequence[str] = (),
    ) -> Self:
        """Refuses a label that the pool lacks, and a number of labels that a row cannot have.

        `newest_id` is that of the newest label that the person knew of, if that may not be today's.
        They have `typed` further labels by name, which does not show that they knew of any others.
        """
        wanted = given if isinstance(given, list) else [given]
        known = {definition.labels.number(label) for label in wanted}
        numbers = sorted(known.union(map(definition.labels.number, typed)))
        definition.task.answers_of([numbers])
        if newest_id is None or definition.separator is None:
            return cls(numbers, [])
        newest_id = max([newest_id, *definition.labels.ids_at(known)])
        unsaid = definition.labels.newer_than(newest_id)
        return cls(numbers, [] if unsaid.issubset(numbers) else sorted(unsaid))

    @classmethod
    def kept_in(cls, query: QueryRecord | Query, labels: LabelSet) -> Self | None:
        """None if the query is not answered."""
        if query.label_ids is None:
            return None if query.label_id is None else cls([labels.by_id[query.label_id]], [])
        numbers = {labels.by_id[int(label_id)] for label_id in query.label_ids.split()}
        return cls(sorted(numbers), sorted(labels.newer_than(query.newest_label_id or 0)))

    def labels(self, definition: PoolDefinition) -> list[Label]:
        return [definition.labels.labels[number] for number in self.numbers]

    def written(self, definition: PoolDefinition) -> str:
        return (definition.separator or "").join(label.name for label in self.labels(definition))

    def only(self, definition: PoolDefinition) -> Label | None:
        """The label, where a row has just one."""
        return None if definition.separator is not None else self.labels(definition)[0]


def with_chosen(
    query: QueryRecord, definition: PoolDefinition, chosen: Chosen | None
) -> QueryRecord:
    query = query._replace(label_id=None, label_ids=None, newest_label_id=None)
    if chosen is None:
        return query
    labels = definition.labels
    ids = labels.ids_at(chosen.numbers)
    if definition.separator is None:
        return query._replace(label_id=ids[0])
    # This is the highest id than which all the unsaid labels are newer.
    unsaid = (labels.labels[number] for number in chosen.unsaid)
    newest = min((max([it.id, *it.former_ids]) - 1 for it in unsaid), default=labels.newest_id)
    return query._replace(label_ids=" ".join(map(str, ids)), newest_label_id=newest)
