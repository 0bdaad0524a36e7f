"""Fields inside nested JSON cells, which get columns of their own under names such as `data.text`.

These columns are copies. They can be features, shown or the label column, and exports leave them
out.
"""

import json
from collections.abc import Iterator
from typing import Any

from app.tables.formats.typed_cells import Numeral

MOST_IN_A_COLUMN = 200
MOST_IN_A_TABLE = 1_000

_DECODE = json.JSONDecoder(parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral).decode
_LABEL_STUDIO_ANSWERS = ("annotations", "completions")


class Disagreement:
    """Stands for the choice of a row on which Label Studio's annotators differ."""


class Gathered(list[Any]):
    """The values at a path that leads through a list."""


def is_nested(cell: str) -> bool:
    return cell.startswith(('{"', '[{"'))


def fields_of(name: str, cell: str) -> dict[str, Any]:
    """The value at each path in a cell of the column `name`. A path through a list gives a list."""
    value = _DECODE(cell)
    fields: dict[str, Any] = {}
    if name in _LABEL_STUDIO_ANSWERS and isinstance(value, list):
        fields.update(_choices(name, value))
    _walk(name, value, fields, is_listed=False)
    return fields


def _walk(path: str, value: Any, fields: dict[str, Any], is_listed: bool) -> None:
    if isinstance(value, dict):
        for key, inner in value.items():
            _walk(f"{path}.{key}".strip(), inner, fields, is_listed)
    elif isinstance(value, list) and (is_listed or (value and isinstance(value[0], dict))):
        for inner in value:
            _walk(path, inner, fields, is_listed=True)
    elif not is_listed:
        fields[path] = value
    elif isinstance(gathered := fields.setdefault(path, Gathered()), Gathered):
        gathered.append(value)


def _choices(name: str, annotations: list[Any]) -> Iterator[tuple[str, Any]]:
    """What was chosen for each of a Label Studio task's questions, as `annotations.<question>`."""
    kept = [
        each for each in annotations if isinstance(each, dict) and not each.get("was_cancelled")
    ]
    answers: dict[str, list[list[str]]] = {}
    for annotation in [each for each in kept if each.get("ground_truth")] or kept:
        results = annotation.get("result")
        for result in results if isinstance(results, list) else ():
            match result:
                case {"from_name": str(question), "value": {"choices": list(choices)}}:
                    answers.setdefault(question, []).append(sorted(map(str, choices)))
    for question, (first, *others) in answers.items():
        agreed = first[0] if len(first) == 1 else first
        # The walk gives every annotation's own `id`, `result` and so on these names.
        path = f"{name}.{question}" + ("_choice" if any(question in each for each in kept) else "")
        yield path.strip(), agreed if all(other == first for other in others) else Disagreement
