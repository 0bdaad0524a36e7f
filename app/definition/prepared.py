"""The record of a pool's last finished preparation."""

from typing import Self

from pydantic import BaseModel

# The folder of a user's own vectors, which are named by the first row of the file they came with.
VECTORS = "vectors"


class Superseded(BaseModel):
    """How much of a pool its old geometry still serves, while a new one is being prepared."""

    rows: int
    events: int  # the length of the log when the new preparation was first called for
    # The kinds of input whose encoder and model an edit has undone. The others keep theirs.
    choose_anew: list[str] = []


class ViewsRecord(BaseModel):
    """The extra views that have joined a pool."""

    number: int = 0  # It sets their arrays apart from those of the next.
    names: list[str] = []
    second_model: str | None = None
    warnings: list[str] = []


class PreparationRecord(BaseModel):
    """Stored as JSON, and never changed in place."""

    number: int = 0  # It sets this preparation's arrays apart from those of the next.
    resolved: dict[str, str] = {}  # what `auto` came to
    languages: list[str] = []
    warnings: list[str] = []
    superseded: Superseded | None = None
    views: ViewsRecord = ViewsRecord()
    views_due: int | None = None  # the number of the views that are being made, if any are

    def with_views_due(self) -> Self:
        return self.model_copy(update={"views_due": (self.views_due or self.views.number) + 1})

    @property
    def geometry_folder(self) -> str:
        return self._folder("geometry")

    @property
    def featurizer_folder(self) -> str:
        return self._folder("featurizer")

    def view_folders(self, number: int) -> tuple[str, str]:
        """Where the extra views of this number are, and what makes them for new rows."""
        return self._folder(f"views{number}"), self._folder(f"view-maker{number}")

    @property
    def geometry_folders(self) -> list[str]:
        """The folders whose arrays make up the pool's geometry."""
        views = self.view_folders(self.views.number)[:1] if self.views.names else ()
        return [self.geometry_folder, *views]

    @property
    def folders(self) -> list[str]:
        views = [*self.view_folders(self.views.number), *self.view_folders(self.views_due or 0)]
        return [self.geometry_folder, self.featurizer_folder, *views, VECTORS]

    def _folder(self, name: str) -> str:
        return f"{name}-{self.number}" if self.number else name
