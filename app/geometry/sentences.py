"""Run a pretrained sentence model on texts, with ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import joblib
import numpy as np

from app.arrays import Floats
from app.geometry.matrices import spans, stacked, unit_rows
from app.geometry.parallel import HERE, Workers
from app.geometry.pretrained import loading, model_file

MAX_TOKENS = 128
# A text is cut to this length first, so that a long one is no slower to tokenize.
MAX_CHARACTERS = 10 * MAX_TOKENS
TEXTS_PER_BLOCK = 512
TOKENS_PER_BATCH = 256
# The 8-bit weights are over twice as quick, and nearly as accurate.
WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def encode_texts(texts: Sequence[str], model: str, workers: Workers = HERE) -> Floats:
    """Return a unit vector for each text, in half precision. Equal texts are encoded once."""
    places: dict[str, int] = {}
    place_of = [places.setdefault(text.strip()[:MAX_CHARACTERS], len(places)) for text in texts]
    distinct = list(places)
    blocks = [distinct[span] for span in spans(len(distinct), TEXTS_PER_BLOCK)]
    vectors = workers.map("Reading the texts", partial(_encode, model), blocks, len(blocks))
    return stacked(vectors, len(distinct))[place_of]


def _encode(model: str, texts: list[str]) -> Floats:
    tokenizer, session = load_model(model)
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    # Texts of similar length need little padding, and a small batch fits in the processor's cache.
    order = sorted(range(len(texts)), key=lambda text: -len(tokens[text]))
    batches, done = [], 0
    while done < len(order):
        size = TOKENS_PER_BATCH // len(tokens[order[done]])
        batches.append([tokens[text] for text in order[done : done + size]])
        done += size
    # Each batch runs on one thread, so all cores are used and the result is the same on any number.
    with ThreadPoolExecutor(_threads()) as threads:
        states = list(threads.map(partial(_mean_state, session), batches))
    return unit_rows(np.vstack(states))[np.argsort(order)].astype(np.float16)


def _threads() -> int:
    """Use as many threads as OMP_NUM_THREADS allows, or else one for each usable core."""
    allowed = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return max(1, int(allowed) if allowed.isdecimal() else joblib.cpu_count())


def _mean_state(session: Any, tokens: list[list[int]]) -> Floats:
    lengths = np.array([len(ids) for ids in tokens])[:, None]
    mask = np.arange(lengths.max()) < lengths
    padded = np.zeros(mask.shape, np.int64)
    padded[mask] = np.concatenate(tokens)
    known = {
        "input_ids": padded,
        "attention_mask": mask.astype(np.int64),
        "token_type_ids": 0 * padded,
    }
    states = session.run(
        None, {wanted.name: known[wanted.name] for wanted in session.get_inputs()}
    )[0]
    return np.asarray((states * mask[:, :, None]).sum(axis=1) / lengths)


@lru_cache(maxsize=1)
def load_model(model: str) -> tuple[Any, Any]:
    with loading("text", model):
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # Builds for Windows need this call as well.
        tokenizer = Tokenizer.from_file(str(model_file(model, ["tokenizer.json"])))
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = model_file(model, WEIGHT_FILES)
        return tokenizer, onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
