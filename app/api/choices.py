"""How a request names a label."""

from pydantic import ConfigDict

from app.definition.fields import Prose, Strict, Whole
from app.errors import Invalid


class LabelChoice(Strict):
    # A label named 7 may be sent as the number 7.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: Prose | None = None
    label_id: Whole | None = None

    def chosen(self, **instead: bool) -> str | int | None:
        """The name or the id, or None if the request made one of the choices in `instead`."""
        if (self.label is not None) + (self.label_id is not None) + sum(instead.values()) != 1:
            raise Invalid(f"Send exactly one of: {', '.join(['label', 'label_id', *instead])}.")
        return self.label_id if self.label is None else self.label
