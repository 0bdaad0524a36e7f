"""Run a pretrained vision transformer on a picture, and take its class token.

DINOv2 and plain ViT models run on ONNX Runtime, straight from their safetensors weights. Other
kinds need torch, which the `vision` extra installs.
"""

import json
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from app.arrays import Floats
from app.geometry.network import Network, Value, kept
from app.geometry.pretrained import UnfitModel, loading, model_file

# It is given one picture, as normalized colors of the shape [1, 3, side, side]. A picture runs
# alone, so that its vector cannot depend on any other.
Transformer: TypeAlias = Callable[[Floats], Floats]
Config: TypeAlias = dict[str, Any]


class Architecture(NamedTuple):
    """What one kind of model calls the parts of a layer, and whether it learned several sizes."""

    norms: tuple[str, str]
    feed_forward: tuple[str, str]
    takes_any_size: bool


_DINOV2 = Architecture(("norm1", "norm2"), ("mlp.fc1", "mlp.fc2"), takes_any_size=True)
ARCHITECTURES = {
    "dinov2": _DINOV2,
    "dinov2_with_registers": _DINOV2,
    "vit": Architecture(
        ("layernorm_before", "layernorm_after"),
        ("intermediate.dense", "output.dense"),
        takes_any_size=False,
    ),
}
ATTENTION = ("attention.query", "attention.key", "attention.value", "output.dense")
NO_CLASS_TOKEN = "it is not a vision transformer with a class token, as DINOv2 is"


def config_of(model: str) -> Config:
    """Read a model's description. One that cannot serve is refused before any large download."""
    with loading("image", model):
        config: Config = json.loads(model_file(model, ["config.json"]).read_bytes())
        if "patch_size" not in config:
            raise UnfitModel(NO_CLASS_TOKEN)
        if architecture_of(config) is None and not find_spec("transformers"):
            raise UnfitModel(
                f"this {config.get('model_type')} model needs fewlabel's `vision` extra"
            )
        return config


def architecture_of(config: Config) -> Architecture | None:
    """The model's architecture, if it is one that runs without torch."""
    is_plain = config.get("hidden_act", "gelu") == "gelu" and config.get("qkv_bias", True)
    if not is_plain or config.get("use_swiglu_ffn"):
        return None
    return ARCHITECTURES.get(config.get("model_type", ""))


@kept
def load_transformer(model: str, side: int, *, exact: bool) -> Transformer:
    """With `exact`, the result is what the transformers library computes.

    Otherwise the weights have 8 bits, and the positions are smoothed, which suits small sides.
    """
    config = config_of(model)
    with loading("image", model):
        weights = model_file(model, ["model.safetensors"])
        if architecture := architecture_of(config):
            network = Network(weights, quantized=not exact)
            session = network.session([_class_token(network, architecture, config, side, exact)])
            return lambda picture: session.run(None, {"picture": picture})[0][0, 0]
        return _on_torch(str(weights.parent))


def _class_token(
    network: Network, architecture: Architecture, config: Config, side: int, exact: bool
) -> Value:
    epsilon = config["layer_norm_eps"]
    # A model that was saved with a classifier on top has its kind before each name.
    top = "" if "embeddings.cls_token" in network.names else f"{config['model_type']}."

    def added(tokens: Value, change: Value, scale: str) -> Value:
        if scale in network.names:
            change = network.step("Mul", change, network.weight(scale))
        return network.step("Add", tokens, change)

    # The models with registers were trained with smoothed positions.
    smoothed = not exact or f"{top}embeddings.register_tokens" in network.names
    tokens = _embedded(network, f"{top}embeddings", side, smoothed)
    layers = [f"{top}encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
    for layer in layers:
        first_norm, second_norm = (f"{layer}.{part}" for part in architecture.norms)
        attended = network.attention(
            network.layer_norm(tokens, first_norm, epsilon),
            [f"{layer}.attention.{part}" for part in ATTENTION],
            config["num_attention_heads"],
        )
        tokens = added(tokens, attended, f"{layer}.layer_scale1.lambda1")
        if layer == layers[-1]:  # From here on, nothing reads the other tokens.
            tokens = network.step("Gather", tokens, np.array([0]), axis=1)
        changed = network.feed_forward(
            network.layer_norm(tokens, second_norm, epsilon),
            *(f"{layer}.{part}" for part in architecture.feed_forward),
        )
        tokens = added(tokens, changed, f"{layer}.layer_scale2.lambda1")
    return network.layer_norm(tokens, f"{top}layernorm", epsilon)


def _embedded(network: Network, name: str, side: int, smoothed: bool) -> Value:
    """Cut the picture into patches, and return the class token followed by a token for each."""
    projection = f"{name}.patch_embeddings.projection"
    filters, bias = network.weight(f"{projection}.weight"), network.weight(f"{projection}.bias")
    width, _, patch, _ = filters.shape
    positions = network.weight(f"{name}.position_embeddings")[0]
    learned, across = round((len(positions) - 1) ** 0.5), side // patch
    planes = positions[1:].T.reshape(width, learned, learned)
    resized: Value | Floats
    if smoothed:
        # DINOv2's positions are jagged. Pillow averages all that a patch covers, where torch picks
        # a few. At a small side, that spares many errors.
        resized = np.array([Image.fromarray(plane).resize((across, across)) for plane in planes])
    else:
        shape = np.array([1, width, across, across])
        resized = network.step("Resize", planes[None], "", "", shape, mode="cubic")
    patches = network.step("Conv", network.input("picture"), filters, bias, strides=[patch, patch])
    flat = network.step("Reshape", network.step("Add", patches, resized), np.array([1, width, -1]))
    leading = [network.weight(f"{name}.cls_token") + positions[0]]
    if f"{name}.register_tokens" in network.names:
        leading.append(network.weight(f"{name}.register_tokens"))
    return network.step("Concat", *leading, network.step("Transpose", flat, perm=[0, 2, 1]), axis=1)


def _on_torch(folder: str) -> Transformer:
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)  # The caller gives each core a picture of its own.
    # 16-bit floats are nearly twice as quick if the processor has them, and slow if it has not.
    has_16_bits = torch.cpu.get_capabilities().get("avx512_bf16")
    network = transformers.AutoModel.from_pretrained(
        folder,
        dtype=torch.bfloat16 if has_16_bits else torch.float32,
        trust_remote_code=False,
        use_safetensors=True,
    ).eval()
    if not hasattr(getattr(network, "embeddings", None), "cls_token"):
        raise UnfitModel(NO_CLASS_TOKEN)

    def class_token(picture: Floats) -> Floats:
        with torch.inference_mode():
            states = network(pixel_values=torch.from_numpy(picture).to(network.dtype))
        return np.asarray(states.last_hidden_state[0, 0].float().numpy())

    return class_token
