"""Run a text model on passages of up to 128 tokens, in one of three ways.

On ONNX Runtime each passage runs alone. That is no slower than a batch, and its vector then cannot
depend on any other passage.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.network import Network, Value, kept, on_threads, session_for
from app.geometry.pretrained import UnfitModel, loading, model_file, model_folder
from app.geometry.text_models import ONNX_FILES, SAFETENSORS, TextModel

PASSAGE_TOKENS = 128
MIDDLE_DEPTH = 2 / 3
ATTENTION = ("self.query", "self.key", "self.value", "output.dense")


class Transformer(NamedTuple):
    tokenizer: Any  # It neither pads nor truncates.
    # It gives an array of the shape [passages, layers, width]. The last layer comes first. A model
    # that is built here also gives a middle layer.
    run: Callable[[Sequence[str]], Floats]


@kept
def load_text_model(model: TextModel) -> Transformer:
    with loading("text", model.name):
        if model.runner == "torch":
            return _on_torch(model)
        described = model_file(model.name, ["tokenizer.json"]).read_text("utf-8")
        tokenizer = _tokenizer(described)
        states = _built(model.name) if model.runner == "built" else _exported(model.name)
    own_tokens = PASSAGE_TOKENS - tokenizer.num_special_tokens_to_add(False)

    def pooled(passage: str) -> Floats:
        tokens = tokenizer.encode(model.prefix + passage, add_special_tokens=False)
        tokens.truncate(own_tokens)
        layers = np.concatenate(states(np.array(tokenizer.post_process(tokens).ids, np.int64)))
        return np.asarray(layers[:, 0] if model.first_token else layers.mean(axis=1))

    return Transformer(tokenizer, lambda passages: np.array(on_threads(pooled, passages)))


def _tokenizer(described: str) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(described)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _exported(model: str) -> Callable[[Ints], list[Floats]]:
    session = session_for(model_file(model, ONNX_FILES))
    wanted = [given.name for given in session.get_inputs()]

    def states(tokens: Ints) -> list[Floats]:
        ids = tokens[None]
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        return list(session.run(None, {name: known[name] for name in wanted})[:1])

    return states


def _built(model: str) -> Callable[[Ints], list[Floats]]:
    """Wire up BERT (Devlin et al., 2019). RoBERTa differs only in its first position."""
    config = json.loads(model_file(model, ["config.json"]).read_bytes())
    network, epsilon = Network(model_file(model, SAFETENSORS)), config["layer_norm_eps"]
    # A model that was saved with a classifier on top has its kind before each name.
    words = "embeddings.word_embeddings.weight"
    top = next(name for name in network.names if name.endswith(words)).removesuffix(words)
    vocabulary, positions, types = (
        network.weight(f"{top}embeddings.{part}_embeddings.weight")
        for part in ("word", "position", "token_type")
    )
    first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    positions = positions[first : first + PASSAGE_TOKENS] + types[0]

    def added(state: Value, change: Value, part: str) -> Value:
        return network.layer_norm(network.step("Add", state, change), f"{part}.LayerNorm", epsilon)

    state = network.layer_norm(network.input("tokens"), f"{top}embeddings.LayerNorm", epsilon)
    layers = []
    for number in range(config["num_hidden_layers"]):
        layer = f"{top}encoder.layer.{number}"
        parts = [f"{layer}.attention.{part}" for part in ATTENTION]
        attended = network.attention(state, parts, config["num_attention_heads"])
        state = added(state, attended, f"{layer}.attention.output")
        changed = network.feed_forward(
            state, f"{layer}.intermediate.dense", f"{layer}.output.dense"
        )
        layers.append(state := added(state, changed, f"{layer}.output"))
    middle = layers[round(MIDDLE_DEPTH * len(layers)) - 1]
    session = network.session(list(dict.fromkeys([state, middle])))
    return lambda ids: session.run(
        None, {"tokens": (vocabulary[ids] + positions[: len(ids)])[None]}
    )


def _on_torch(model: TextModel) -> Transformer:
    """The library takes a GPU if there is one."""
    folder = model_folder(model.name, ["*.json", "*.txt", "*.model", "*.safetensors"])
    for pickled in folder.rglob("pytorch_model.bin"):  # The library would fall back on these.
        if not any(pickled.parent.glob("*.safetensors")):
            raise UnfitModel(f"{pickled.relative_to(folder)} is a pickle, which is never loaded")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise UnfitModel("it needs fewlabel's `torch` extra") from error
    import transformers

    transformers.logging.disable_progress_bar()
    network = SentenceTransformer(
        str(folder),
        trust_remote_code=False,
        local_files_only=True,
        model_kwargs={"use_safetensors": True},
    )
    if PASSAGE_TOKENS < (network.max_seq_length or 0) < float("inf"):
        network.max_seq_length = PASSAGE_TOKENS

    def run(passages: Sequence[str]) -> Floats:
        vectors = network.encode(passages, prompt=model.prefix or None, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[:, None]

    tokenizer = getattr(network.tokenizer, "backend_tokenizer", network.tokenizer)
    return Transformer(_tokenizer(tokenizer.to_str()), run)
