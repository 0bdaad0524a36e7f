"""Find out what a named text model is, and how it can be run, without fetching its weights."""

import json
import re
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any, Literal, Self

from app.geometry.pretrained import (
    UnfitModel,
    has_file,
    loading,
    model_file,
    name_of,
    optional_file,
    pinned,
)

SAFETENSORS = ("model.safetensors",)
SHARDED = ("model.safetensors.index.json",)
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
# The 8-bit weights are about twice as quick, and nearly as accurate.
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# The kinds of model that `text_transformer` can build.
BUILT_KINDS = ("bert", "roberta", "xlm-roberta")
PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
# The models of the E5 family were trained with this before each text.
E5, E5_PREFIX = re.compile(r"(^|[/\\-])e5-(small|base|large)"), "query: "


@dataclass(frozen=True)
class TextModel:
    """All that decides which vector a text gets. A pool stores it, and so keeps its features."""

    name: str  # A name on the Hub with its commit, as `name@commit`, or a folder.
    # `built` runs safetensors weights on ONNX Runtime, and `onnx` runs the model's own ONNX file.
    runner: Literal["built", "onnx", "torch"] = "onnx"
    prefix: str = ""
    first_token: bool = False  # Whether a text's vector is its first token's, and not the mean.

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls(**json.loads(stored))


def text_model(name: str) -> TextModel:
    """Describe a model, or raise `ModelUnavailable` with the reason why it cannot serve."""
    with loading("text", name):
        import onnxruntime  # noqa: F401

        model = pinned(name, ["tokenizer.json", "config.json", "modules.json"])
        prefix = E5_PREFIX if E5.search(name_of(name)) else ""
        if _is_onnx_export(model):
            return TextModel(model, "onnx", prefix)
        modules = _described(model, "modules.json") or []
        if foreign := [m["type"] for m in modules if not m["type"].startswith("sentence_transf")]:
            raise UnfitModel(f"it runs code of its own ({foreign[0]}), which is never loaded")
        if not modules and not has_file(model, TOKENIZER_FILES):
            raise UnfitModel("it has no tokenizer, so it cannot read text")
        pooling = _pooling(model, modules)
        is_plain = pooling in ("mean", "cls") and _kinds(modules).keys() <= PLAIN_MODULES
        can_build = is_plain and _can_build(model)
        if find_spec("sentence_transformers") and (not can_build or _has_gpu()):
            folders = ["", *(f"{module['path']}/" for module in modules if module["path"])]
            if has_file(model, [at + file for at in folders for file in SAFETENSORS + SHARDED]):
                return TextModel(model, "torch", prefix)
        if can_build:
            return TextModel(model, "built", prefix, pooling == "cls")
        if has_file(model, ONNX_FILES):
            return TextModel(model, "onnx", prefix, pooling == "cls")
        if has_file(model, SAFETENSORS + SHARDED):
            raise UnfitModel("a model of its kind needs fewlabel's `torch` extra")
        raise UnfitModel(
            "it has neither safetensors nor ONNX weights, and pickles are never loaded"
        )


def _is_onnx_export(model: str) -> bool:
    """Only copies made for ONNX Runtime have 8-bit weights under this name."""
    return has_file(model, ONNX_FILES[:1])


def _described(model: str, name: str) -> Any:
    file = optional_file(model, name)
    return file and json.loads(file.read_bytes())


def _kinds(modules: list[dict[str, str]]) -> dict[str, str]:
    """The folder of each of a sentence-transformers model's modules, by the module's class."""
    return {module["type"].rpartition(".")[2]: module["path"] for module in modules}


def _pooling(model: str, modules: list[dict[str, str]]) -> str:
    folder = _kinds(modules).get("Pooling")
    if folder is None:
        return "mean"
    config = json.loads(model_file(model, [f"{folder}/config.json"]).read_bytes())
    # Older versions of the library write a flag for each mode, as in `pooling_mode_cls_token`.
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    flagged = " ".join(re.sub("^pooling_mode_|_tokens?$", "", key) for key in flags)
    return str(config.get("pooling_mode", flagged))


def _can_build(model: str) -> bool:
    config = _described(model, "config.json") or {}
    return (
        config.get("model_type") in BUILT_KINDS
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and "auto_map" not in config  # Its own code may wire the layers in another way.
        and has_file(model, ["tokenizer.json"])
        and has_file(model, SAFETENSORS)
    )


def _has_gpu() -> bool:
    import torch

    return bool(torch.accelerator.is_available())
