"""The options of a pool, as an admin gives them to an upload, to a change or to `simulate`."""

import json
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from app.definition.fields import Name, Prose, Strict
from app.definition.goal_options import FIND, misfit
from app.errors import Invalid
from app.tables.layout import ColumnChoices
from app.tables.table import ReadOptions

Model = TypeVar("Model", bound=BaseModel)
ColumnName = Annotated[str, StringConstraints(max_length=10_000)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=100)]
ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
LIST_OPTIONS = (
    "labels",
    "prediction_column",
    "confidence_column",
    "feature_columns",
    "ignore_columns",
    "display_columns",
)
_JSON_EXAMPLES = {
    "strategy_options": '{"batch": 5}',
    "label_descriptions": '{"spam": "Advertising that nobody asked for."}',
}


class FileOptions(Strict):
    encoding: Word | None = Field(None, description="The file's encoding, such as cp1252.")
    delimiter: Annotated[str, StringConstraints(max_length=10)] | None = Field(
        None, description="What separates the cells."
    )
    header_row: int | None = Field(
        None, ge=0, lt=2**31, description="The line with the column names, from 1; 0 for none."
    )
    image_table: (
        Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)] | None
    ) = Field(None, description="The table in a zip whose columns join its images, or auto.")

    @property
    def reading(self) -> ReadOptions:
        return validated(ReadOptions, self.model_dump(include=set(FileOptions.model_fields)))


class PoolOptions(FileOptions):
    name: Name | None = Field(None, description="The pool's name; by default the file's.")
    instructions: Prose = Field("", description="What annotators read before they label.")
    labels: list[Name] | None = Field(
        None, description="The classes; by default those in the label column."
    )
    label_descriptions: dict[Name, Prose | None] = Field(
        default_factory=dict, description="A JSON object from label to a sentence that explains it."
    )
    multi_label: bool = Field(False, description="Whether a row has any number of labels, or none.")
    label_separator: Annotated[str, StringConstraints(min_length=1, max_length=10)] = Field(
        ";", description="With multi_label, what stands between a row's labels in a cell."
    )
    open_labels: bool = Field(
        False,
        description="Whether annotators may add labels, so that the pool can start with none.",
    )
    label_column: ColumnName | None = Field(
        None,
        description="The column with known labels, or a pattern such as tag_* for one a label.",
    )
    check_imported: bool = Field(
        False, description="Whether auto asks about known labels that look wrong."
    )
    prediction_column: list[ColumnName] | None = Field(
        None, description="A column with another model's labels, as a hint. One for each model."
    )
    confidence_column: list[ColumnName] | None = Field(
        None, description="That model's confidence, from 0 to 1 or in percent, in the same order."
    )
    use_label_names: bool = Field(
        True, description="Whether the labels' names and descriptions steer a text pool's learner."
    )
    llm_rows: int = Field(
        0, ge=0, lt=2**31, description="The most rows that are sent to the server's LLM."
    )
    feature_columns: list[ColumnName] | None = Field(
        None, description="The only columns that the learner uses."
    )
    ignore_columns: list[ColumnName] | None = Field(
        None, description="Columns that the learner leaves out."
    )
    display_columns: list[ColumnName] | None = Field(
        None, description="The columns that annotators see."
    )
    image_shape: Word | None = Field(
        None, description="Show the numeric columns as a picture of this size, such as 28x28."
    )
    encoder: Word = Field("auto", description="How texts and images become numbers.")
    text_model: ModelName | None = Field(
        None, description="A text model on the Hugging Face Hub; by default one for the language."
    )
    image_model: ModelName | None = Field(
        None, description="An image model on the Hugging Face Hub; by default the server's."
    )
    extra_views: Literal["auto", "all", "none"] = Field(
        "auto", description="Further views of the texts: auto, all (at any size) or none."
    )
    representation: Word = Field("auto", description="What the cluster tree is built on.")
    strategy: Word = Field("auto", description="How the next row to ask is chosen.")
    strategy_options: dict[str, Any] = Field(
        default_factory=dict, description="The strategy's own options, as a JSON object."
    )
    propagator: Word | None = Field(
        None, description="How unasked rows get labels; by default the strategy's own way."
    )
    budget: int | None = Field(
        None, ge=0, lt=2**31, description="Stop after this many answers, rechecks included."
    )
    target_error: float | None = Field(
        None, gt=0, lt=1, description="Stop once at most this share is certified wrong: 0.05."
    )
    scope: Literal["all", "confident"] = Field(
        "all", description="confident certifies target_error on as many rows as the budget allows."
    )
    find: Name | None = Field(None, description="The label to look for. It sets the strategy.")
    target_recall: float | None = Field(
        None, gt=0, lt=1, description="Stop once this share of that label's rows is found: 0.9."
    )
    target_precision: float | None = Field(
        None, gt=0, lt=1, description="Stop once this share of the rows given it is right: 0.9."
    )
    count_labels: bool = Field(
        False, description="Whether the budget goes to an audit of the labels' shares."
    )
    confidence: float = Field(0.95, ge=0.5, lt=1, description="The certificate's confidence.")
    annotators: Literal["trusted", "fallible"] = Field(
        "trusted", description="fallible rechecks answers; trusted takes one answer as the truth."
    )
    overlap: float = Field(
        0, ge=0, le=1, description="The share of queries that a second annotator also gets."
    )
    seed: int | None = Field(None, ge=0, lt=2**53, description="Makes the draws repeatable.")

    @model_validator(mode="after")
    def _with_one_goal(self) -> Self:
        if self.find is not None and "strategy" not in self.model_fields_set:
            self.strategy = FIND
        if reason := misfit(self):
            raise ValueError(reason)
        return self

    @field_validator("find", mode="before")
    @classmethod
    def _as_name(cls, given: Any) -> Any:
        """A label named 7 may be sent as the number 7."""
        return str(given) if type(given) is int else given

    @field_validator("annotators", "scope", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.strip().lower() if isinstance(given, str) else given

    @field_validator("prediction_column", "confidence_column", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        """A blank holds the place of a model without a confidence. At the end it says nothing."""
        if not isinstance(given, str | list):
            return given
        names = [given] if isinstance(given, str) else ["" if n is None else n for n in given]
        while names and names[-1] == "":
            names.pop()
        return names or None

    @field_validator(*_JSON_EXAMPLES, mode="before")
    @classmethod
    def _from_json(cls, given: Any, info: ValidationInfo) -> Any:
        try:
            return json.loads(given) if isinstance(given, str) else given
        except (ValueError, RecursionError) as error:
            example = _JSON_EXAMPLES[info.field_name or ""]
            raise ValueError(f"it must be a JSON object, like {example}: {error}") from error

    @property
    def separator(self) -> str | None:
        """What stands between a row's labels in a cell, if it has several."""
        return self.label_separator if self.multi_label else None

    @property
    def columns(self) -> ColumnChoices:
        return validated(ColumnChoices, self.model_dump(include=set(ColumnChoices.model_fields)))


def validated(model: type[Model], values: Mapping[str, Any], within: str = "") -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        known = f" Known: {', '.join(model.model_fields) or 'none'}."
        unknown = any(found["type"] == "extra_forbidden" for found in error.errors())
        raise Invalid(within + in_words(error.errors()) + (known if unknown else "")) from error


def in_words(errors: Iterable[Mapping[str, Any]]) -> str:
    """pydantic's first few complaints, as sentences."""
    sentences = []
    for error in list(errors)[:5]:
        place = ".".join(map(str, error["loc"]))[:100]
        match error["type"]:
            case "extra_forbidden":
                sentences.append(f"{place} is unknown: remove it or check its spelling.")
            case "missing":
                sentences.append(f"{place} is missing: add it.")
            case _:
                message = error["msg"].removeprefix("Value error, ").rstrip(".")
                sentences.append(f"{place}: {message}." if place else f"{message}.")
    return " ".join(sentences)
