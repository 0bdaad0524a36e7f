"""The record of a pool's last finished preparation."""

from pydantic import BaseModel

# The folder of a user's own vectors, which are named by the first row of the file they came with.
VECTORS = "vectors"


class Superseded(BaseModel):
    """How much of a pool its old geometry still serves, while a new one is being prepared."""

    rows: int
    events: int  # the length of the log when the new preparation was first called for


class PreparationRecord(BaseModel):
    """Stored as JSON, and never changed in place."""

    number: int = 0  # It sets this preparation's arrays apart from those of the next.
    resolved: dict[str, str] = {}  # what `auto` came to
    warnings: list[str] = []
    superseded: Superseded | None = None

    @property
    def geometry_folder(self) -> str:
        return self._folder("geometry")

    @property
    def featurizer_folder(self) -> str:
        return self._folder("featurizer")

    @property
    def folders(self) -> list[str]:
        return [self.geometry_folder, self.featurizer_folder, VECTORS]

    def _folder(self, name: str) -> str:
        return f"{name}-{self.number}" if self.number else name
