"""Turn texts of any length, and of one column or several, into a text model's vectors."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from app.arrays import Floats
from app.geometry.blocks import picked
from app.geometry.inputs import COLUMN_BREAK
from app.geometry.matrices import spans, stacked, unit_rows
from app.geometry.parallel import HERE, Workers
from app.geometry.text_models import TextModel
from app.geometry.text_transformer import PASSAGE_TOKENS, load_text_model

# A text fills a passage only so far, which leaves room for a prefix and the model's own marks.
TEXT_TOKENS = PASSAGE_TOKENS - 8
# A text is cut to this many characters a token first, so that a long one is no slower to tokenize.
CHARACTERS_PER_TOKEN = 10
TEXTS_PER_BLOCK = 512


def encode_texts(
    texts: Sequence[str],
    model: TextModel,
    workers: Workers = HERE,
    passages: int = 1,
    stage: str = "Reading the texts",
    layers: int = 1,
) -> list[Floats]:
    """Return the texts' unit vectors in half precision, as the model's last layer gives them.

    With two `layers`, those of the middle layer follow, if the model gives one. Up to so many
    `passages` of a text are read, and averaged. Equal texts are encoded once.
    """
    places: dict[str, int] = {}
    numbered = (places.setdefault(_shortened(text, passages), len(places)) for text in texts)
    place_of = np.fromiter(numbered, np.int32, len(texts))
    distinct = list(places)
    blocks = [distinct[span] for span in spans(len(distinct), TEXTS_PER_BLOCK // passages or 1)]
    found = workers.map(stage, partial(_encode, model, passages, layers), blocks, len(blocks))
    first = next(found)
    flat = (block.reshape(len(block), -1) for group in ([first], found) for block in group)
    return np.hsplit(picked(stacked(flat, len(distinct)), place_of), first.shape[1])


def token_counts(texts: Sequence[str], model: TextModel, passages: int) -> Floats:
    """How many tokens `encode_texts` would read of each text."""
    tokenizer = load_text_model(model).tokenizer
    counts = (len(tokenizer.encode(_shortened(text, passages))) for text in texts)
    return np.array([min(count, passages * PASSAGE_TOKENS) for count in counts], float)


def fair_shares(lengths: Sequence[int], total: int) -> list[int]:
    """Divide `total` equally among columns, and pass on what a short one does not need."""
    shares = [0] * len(lengths)
    for done, column in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[column] = min(lengths[column], total // (len(lengths) - done))
        total -= shares[column]
    return shares


def _shortened(text: str, passages: int) -> str:
    limit = CHARACTERS_PER_TOKEN * PASSAGE_TOKENS * passages
    return COLUMN_BREAK.join(filter(None, (c.strip()[:limit] for c in text.split(COLUMN_BREAK))))


def _encode(model: TextModel, passages: int, layers: int, texts: list[str]) -> Floats:
    tokenizer, run = load_text_model(model)
    pieces = [_passages(tokenizer, text, passages) for text in texts]
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    # The passages of a text are about equally long, so they count the same.
    sums = np.add.reduceat(run([piece for own in pieces for piece in own])[:, :layers], starts)
    return unit_rows(sums.reshape(-1, sums.shape[2])).reshape(sums.shape).astype(np.float16)


def _passages(tokenizer: Any, text: str, most: int) -> list[str]:
    """Give each column its share of the tokens, and cut the whole into equal passages."""
    columns = text.split(COLUMN_BREAK)
    if most == 1 and len(columns) == 1:
        return columns  # The model cuts it off.

    def starts(text: str) -> list[int]:
        return [start for start, _ in tokenizer.encode(text, add_special_tokens=False).offsets]

    places = [[*starts(column), len(column)] for column in columns]
    shares = fair_shares([len(found) - 1 for found in places], most * TEXT_TOKENS)
    kept = zip(columns, places, shares, strict=True)
    whole = "\n".join(column[: found[share]] for column, found, share in kept)
    tokens = starts(whole)
    count = min(most, math.ceil(len(tokens) / TEXT_TOKENS))
    cuts = [0, *(tokens[len(tokens) * piece // count] for piece in range(1, count))]
    return [whole[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
