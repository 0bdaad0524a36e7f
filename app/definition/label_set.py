"""A pool's labels. The learners know a label by its position; everyone else by id or name."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Self

from pydantic import BaseModel

from app.errors import Conflict, Invalid, NotFound
from app.limits import Limits
from app.tables.known_labels import Spelled, label_key
from app.tables.wording import listed, quoted


class Label(BaseModel):
    id: int
    name: str
    description: str = ""


class FormerMeaning(BaseModel):
    """What stood in a label's place before a split, or before it was given another meaning."""

    until: int  # The last count of the set's `meanings` under which it did.
    name: str  # It is empty for a split's further parts, whose places are new.


class KeptLabel(Label):
    # From renames and merges. Old answers, open pages and next week's file may still use them.
    former_ids: list[int] = []
    former_names: list[str] = []
    meanings: int = 0  # How many times it was given another meaning, which voids a certificate.
    former_meanings: list[FormerMeaning] = []  # Oldest first, for the reports of earlier audits.

    def name_under(self, meanings: int) -> str:
        return next((it.name for it in self.former_meanings if meanings <= it.until), self.name)


class LabelSet(BaseModel):
    """Never changed in place."""

    labels: list[KeptLabel] = []

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def names(self) -> list[str]:
        return [label.name for label in self.labels]

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The position for each name, former or current, one spelling of each."""
        pairs = [(name, at) for at, label in enumerate(self.labels) for name in label.former_names]
        pairs += [(name, at) for at, name in enumerate(self.names)]
        return dict({label_key(name): (name, at) for name, at in pairs}.values())

    @cached_property
    def by_key(self) -> dict[str, int]:
        return {label_key(name): at for name, at in self.spellings.items()}

    @cached_property
    def by_id(self) -> dict[int, int]:
        return {
            id_: at for at, label in enumerate(self.labels) for id_ in (label.id, *label.former_ids)
        }

    @cached_property
    def version(self) -> str:
        return blake2b(self.model_dump_json().encode(), digest_size=8).hexdigest()

    @property
    def spelled(self) -> Spelled:
        return Spelled(self.names, self.spellings)

    @property
    def newest_id(self) -> int:
        return max(self.by_id, default=0)

    @property
    def meanings(self) -> int:
        return sum(label.meanings for label in self.labels)

    @property
    def descriptions(self) -> dict[str, str]:
        return {label.name: label.description for label in self.labels if label.description}

    def number(self, label: str | int) -> int:
        """The position of the label with this name or id."""
        found = (
            self.by_id.get(label) if isinstance(label, int) else self.by_key.get(label_key(label))
        )
        if found is None and not self.labels:
            raise Invalid(f"This pool has no label {label!r}, nor any other. Send a new_label.")
        if found is None:
            some = ", ".join(f"{known.name} (id {known.id})" for known in self.labels[:20])
            raise Invalid(
                f"This pool has no label {label!r}. Use one of its {len(self):,}, "
                f"or have an admin add it: {some}."
            )
        return found

    def at(self, number: int | None) -> Label | None:
        return None if number is None or number < 0 else self.labels[number]

    def id_at(self, number: int | None) -> int | None:
        return label.id if (label := self.at(number)) else None

    def ids_at(self, numbers: Iterable[int]) -> list[int]:
        return [self.labels[number].id for number in numbers]

    def newer_than(self, label_id: int) -> set[int]:
        """The positions of the labels that were added after this id, or merged with such a one."""
        return {at for id_, at in self.by_id.items() if id_ > label_id}

    def of(self, label_id: int | None) -> Label | None:
        """The label that an answer with this id stands for today."""
        return None if label_id is None else self.labels[self.by_id[label_id]]

    def as_meant(self, meanings: int) -> "LabelSet":
        """For an audit that began under this count of `meanings`: the names of what it judged."""
        if meanings == self.meanings:
            return self
        named = [it.model_copy(update={"name": it.name_under(meanings)}) for it in self.labels]
        return LabelSet(labels=named)

    def with_added(self, names: Iterable[str], description: str = "") -> Self:
        first = self.newest_id + 1
        added = [
            KeptLabel(id=id_, name=name, description=description)
            for id_, name in enumerate(names, start=first)
        ]
        return self._of([*self.labels, *added])

    def with_edited(
        self, label_id: int, name: str | None, description: str | None, new_meaning: bool | None
    ) -> Self:
        """Unless `new_meaning` says, only a name that another label had changes the meaning."""
        labels = [label.model_copy(deep=True) for label in self.labels]
        label = labels[position := self._position(label_id)]
        is_taken_over = self.by_key.get(label_key(name or label.name)) not in (None, position)
        if is_taken_over if new_meaning is None else new_meaning:
            label.meanings += 1
            label.former_meanings.append(FormerMeaning(until=self.meanings, name=label.name))
        if name is not None and name != label.name:
            label.former_names.append(label.name)
            label.name = name
        if description is not None:
            label.description = description
        return self._of(labels)

    def with_descriptions(self, given: Mapping[str, str | None]) -> Self:
        """The labels that are not named keep theirs."""
        labels, described = list(self.labels), set()
        for name, description in given.items():
            if (at := self.by_key.get(label_key(name))) is None:
                raise Invalid(
                    f"label_descriptions has {quoted(name)}, which is not among the labels "
                    f"{listed(self.names)}. Correct it, or add the label."
                )
            if at in described:
                raise Invalid(
                    f"label_descriptions has the label {quoted(labels[at].name)} twice. "
                    "Describe it once."
                )
            described.add(at)
            labels[at] = labels[at].model_copy(update={"description": description or ""})
        return self._of(labels)

    def with_merged(self, label_id: int, into: int) -> tuple[Self, list[int]]:
        """The set without the first label, and the new position of each old one."""
        gone, kept = self._position(label_id), self._position(into)
        if gone == kept:
            raise Invalid("A label cannot be merged into itself. Choose another one.")
        labels = [label.model_copy(deep=True) for label in self.labels]
        labels[kept].former_ids += [label_id, *labels[gone].former_ids]
        labels[kept].former_names += [labels[gone].name, *labels[gone].former_names]
        labels[kept].meanings += labels[gone].meanings
        labels[kept].former_meanings = _former_meanings_of(labels[kept], labels[gone])
        del labels[gone]
        merged = self._of(labels)
        return merged, [merged.by_id[label.id] for label in self.labels]

    def with_split(self, label_id: int, names: Sequence[str]) -> tuple[Self, list[int]]:
        """The set with these parts in place of a label, and their positions.

        Every part has a new id, so that an answer with the old one is refused, not misread.
        """
        position = self._position(label_id)
        whole, nothing = self.labels[position], FormerMeaning(until=self.meanings, name="")
        first, *others = (
            KeptLabel(id=id_, name=name, former_meanings=[nothing])
            for id_, name in enumerate(names, self.newest_id + 1)
        )
        first.meanings = whole.meanings + 1
        first.former_meanings = [
            *whole.former_meanings,
            FormerMeaning(until=self.meanings, name=whole.name),
        ]
        labels = [*self.labels[:position], first, *self.labels[position + 1 :], *others]
        return self._of(labels), [position, *range(len(self), len(labels))]

    def _position(self, label_id: int) -> int:
        for position, label in enumerate(self.labels):
            if label.id == label_id:
                return position
        raise NotFound(f"This pool has no label with id {label_id}. Read the pool for its labels.")

    @classmethod
    def _of(cls, labels: list[KeptLabel]) -> Self:
        seen: dict[str, KeptLabel] = {}
        for label in labels:
            if (first := seen.setdefault(label_key(label.name), label)) is not label:
                raise Conflict(
                    f"{first.name!r} and {label.name!r} would be the same label. "
                    "Choose another name, or merge the two."
                )
        return cls(labels=labels)


def _former_meanings_of(*merged: KeptLabel) -> list[FormerMeaning]:
    counts = sorted({former.until for label in merged for former in label.former_meanings})
    names = (filter(None, [label.name_under(count) for label in merged]) for count in counts)
    return [
        FormerMeaning(until=count, name=" + ".join(each))
        for count, each in zip(counts, names, strict=True)
    ]


def checked_labels(names: list[str], limits: Limits) -> list[str]:
    if len(names) > limits.max_labels:
        raise limits.refusal("max_labels", "There are too many labels")
    if len(names) == 1 and ("," in names[0] or ";" in names[0]):
        raise Invalid(
            f"{names[0]!r} would be the pool's only label. Give each label in a field of its own."
        )
    seen: set[str] = set()
    for name in names:
        if label_key(name) in seen:
            raise Invalid(f"The label {name!r} is given twice, case aside. Give it once.")
        seen.add(label_key(name))
    return names
