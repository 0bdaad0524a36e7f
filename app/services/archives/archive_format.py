"""What an archive holds. docs/archive.md describes it, and every later release must import it.

Events and options go in their stored form, and a table's new nullable column joins its record by
itself. Any other new field needs a default, which must never change, since a record leaves out the
fields that have theirs. Any other change, also a column's new name or a change of the stored
arrays, needs a new `FORMAT` and a step that reads the earlier ones.
"""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_type_hints

from pydantic import Field, StringConstraints, create_model

from app.definition.fields import Strict, Whole
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.store.schema import Action, AuditId, Base, LlmReply, Query

KIND = "fewlabel archive"
FORMAT = 1
MANIFEST, POOL, ARRAYS = "manifest.json", "pool.json", "arrays/"

# Seconds since the epoch, up to the year 9000.
Time = Annotated[float, Field(ge=0, lt=2.2e11)]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]


class Listed(Strict):
    bytes: int
    sha256: str


class Manifest(Strict):
    kind: str
    format: int
    fewlabel: Annotated[str, StringConstraints(max_length=100)]  # the release that wrote it
    files: dict[str, Listed]


class ArchivedPool(Strict):
    status: Literal["preparing", "ready", "failed"]
    error: Text | None = None
    created_at: Time
    definition: PoolDefinition
    preparation: PreparationRecord
    # Only a running learner knows these two, so the log cannot give them back.
    notices: list[str] = Field(default_factory=list)
    exhausted_at: Whole | None = None


class Record(Strict):
    """A line of JSON in `FILE`."""

    FILE: ClassVar[str]


Line = TypeVar("Line", bound=Record)


def of_table(table: type[Base]) -> Callable[[type[Line]], type[Line]]:
    """Give a record a field for each nullable column that it does not describe more strictly."""

    def completed(kind: type[Line]) -> type[Line]:
        mapped = get_type_hints(table)
        further: dict[str, Any] = {
            column.name: (get_args(mapped[column.name])[0], None)
            for column in table.__table__.columns
            if column.nullable and column.name not in kind.model_fields
        }
        return create_model(kind.__name__, __base__=kind, __module__=__name__, **further)

    return completed


class Carrier(Record):
    """A line that is followed by so many bytes and a line break, unless they are none."""

    bytes: Annotated[int, Field(ge=0)] = 0


class ArchivedBlock(Carrier):
    """Consecutive rows. The bytes are the payload of a `Block`."""

    FILE = "rows.records"

    row: Whole
    size: Annotated[Whole, Field(gt=0)]
    kind: Literal["text", "matrix"]


class ArchivedPicture(Carrier):
    FILE = "pictures.records"

    row: Whole
    media_type: Literal["image/jpeg", "image/png", "image/webp"]


class ArchivedEvent(Carrier):
    """An event in its stored form, which has versions of its own. The bytes are its arrays."""

    FILE = "log.records"

    kind: Text
    version: Annotated[Whole, Field(gt=0)]
    data: dict[str, Any]
    at: Time


class ArchivedAuthor(Record):
    FILE = "authors.jsonl"

    id: Whole  # by which the queries, the actions and the log's opinions name them
    name: Annotated[Text, StringConstraints(min_length=1, max_length=1_000)]


@of_table(Query)
class ArchivedQuery(Record):
    FILE = "queries.jsonl"

    user_id: Whole
    row: Whole
    kind: Literal["first", "second", "recheck", "ruling"]
    state: Literal["open", "answered", "skipped", "expired", "released", "withdrawn"]
    revision: Whole
    label_id: Whole | None = None
    note: Text | None = None
    wants_second: bool = False
    answered_at: Time | None = None
    recheck: Whole = 0
    label_ids: (
        Annotated[str, StringConstraints(pattern=r"^([0-9]{1,9}( [0-9]{1,9})*)?$")] | None
    ) = None
    newest_label_id: Whole | None = None


@of_table(Action)
class ArchivedAction(Record):
    FILE = "actions.jsonl"

    user_id: Whole
    action: Text
    row: Whole | None = None
    label: Text | None = None
    note: Text | None = None
    at: Time


@of_table(AuditId)
class ArchivedAudit(Record):
    FILE = "audits.jsonl"

    number: Whole
    started_at: Time


@of_table(LlmReply)
class ArchivedReply(Record):
    FILE = "llm_replies.jsonl"

    number: Whole
    row: Whole
    undone_appends: Whole = 0
    digest: Text
    outcome: Literal["out", "waiting", "labeled", "garbled", "rejected", "lost"]
    label_id: Whole | None = None
    prompt_tokens: Whole = 0
    completion_tokens: Whole = 0


RECORDS = (
    ArchivedBlock,
    ArchivedPicture,
    ArchivedEvent,
    ArchivedAuthor,
    ArchivedQuery,
    ArchivedAction,
    ArchivedAudit,
    ArchivedReply,
)


def array_file(folder: str, name: str) -> str:
    return f"{ARRAYS}{folder}/{name}.npy"


def fitted_folders(status: str, prepared: PreparationRecord) -> list[str]:
    """The folders of the last finished preparation. Any others are of work that is under way."""
    if status != "ready" and prepared.superseded is None:
        return []
    views = prepared.view_folders(prepared.views.number) if prepared.views.names else ()
    return [prepared.geometry_folder, prepared.featurizer_folder, *views]
