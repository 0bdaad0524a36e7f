"""How a request names a row's labels."""

from typing import Annotated

from pydantic import ConfigDict, Field

from app.definition.fields import Prose, Strict, Whole
from app.errors import Invalid
from app.services.labeling.chosen_labels import Given

_SET = Field(max_length=100_000, description="With multi_label, the row's whole set.")


class LabelChoice(Strict):
    # A label named 7 may be sent as the number 7.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: Prose | None = None
    label_id: Whole | None = None
    labels: Annotated[list[Prose] | None, _SET] = None
    label_ids: Annotated[list[Whole] | None, _SET] = None

    def chosen(self, **instead: bool) -> Given | None:
        """The names or the ids, or None if the request made one of the choices in `instead`."""
        sent = (self.label, self.label_id, self.labels, self.label_ids)
        given = [choice for choice in sent if choice is not None]
        if len(given) + sum(instead.values()) != 1:
            names = ", ".join([*LabelChoice.model_fields, *instead])
            raise Invalid(f"Send exactly one of: {names}.")
        return given[0] if given else None
