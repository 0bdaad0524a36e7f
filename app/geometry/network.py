"""Build a transformer for ONNX Runtime from a model's safetensors weights, without torch.

A model's own file says how its layers are wired, with the steps that `Network` offers. Building
takes a fraction of a second, so each process keeps its sessions in memory and nothing is written
to disk.

Use this module only inside `pretrained.loading`, which explains a missing library to the user.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from app.arrays import Array, Floats
from app.geometry.cores import allowed_threads

# The name of a tensor that flows through the network. Its shape is [1, tokens, width].
Value: TypeAlias = str
Loader = TypeVar("Loader", bound=Callable[..., Any])

OPSET = 17
IR_VERSION = 8
RUNTIME_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators, which fuse several steps.
# Weights use 7 of their 8 bits, because larger ones overflow on processors without VNNI.
LARGEST_WEIGHT = 63
KEPT_MODELS = 4


def kept(load: Loader) -> Loader:
    """Decorate a function that loads a model, so that a process keeps the last few."""
    cached: Any = lru_cache(maxsize=KEPT_MODELS)(load)
    loader: Loader = cached
    return loader


def session_for(model: bytes | Path) -> Any:
    """Open an ONNX model. A run uses one thread, so the number of cores cannot change it."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Builds for Windows need this call as well.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def on_threads(run: Callable[[Any], Floats], rows: Iterable[Any]) -> list[Floats]:
    """Run a model on each row, on as many threads as are allowed."""
    with ThreadPoolExecutor(allowed_threads()) as threads:
        return list(threads.map(run, rows))


class Network:
    """A graph under construction. Each method adds a step and returns the name of its result.

    With `quantized`, the linear layers compute in 8 bits, and take their scale from all that is in
    one run. So run one row at a time, or else a row's vector depends on the others in its batch.
    """

    def __init__(self, weights: Path, *, quantized: bool = True) -> None:
        from safetensors import safe_open

        self._file: Any = safe_open(weights, "numpy")
        self._quantized = quantized
        self.names = frozenset(self._file.keys())
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def weight(self, name: str) -> Floats:
        return np.asarray(self._file.get_tensor(name), np.float32)

    def input(self, name: str) -> Value:
        """Add an input of 32-bit floats, of any shape."""
        self._inputs.append(_declared(name))
        return name

    def step(self, operator: str, *inputs: Value | Array, **attributes: Any) -> Value:
        """Add any ONNX operator with one output. An array among the inputs becomes a constant."""
        from onnx import helper

        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"step{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def linear(self, value: Value, layer: str, *, exact: bool = False) -> Value:
        """Apply the torch `Linear` of this name. With `exact`, it is never quantized."""
        matrix, bias = self.weight(f"{layer}.weight").T, self.weight(f"{layer}.bias")
        if exact or not self._quantized:
            return self.step("Add", self.step("MatMul", value, matrix), bias)
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / np.float32(LARGEST_WEIGHT)
        small = np.round(matrix / scales).astype(np.int8)
        no_offset = ""
        return self.step(
            "DynamicQuantizeMatMul", value, small, scales, no_offset, bias, domain=RUNTIME_DOMAIN
        )

    def layer_norm(self, value: Value, layer: str, epsilon: float) -> Value:
        scale, shift = self.weight(f"{layer}.weight"), self.weight(f"{layer}.bias")
        return self.step("LayerNormalization", value, scale, shift, axis=-1, epsilon=epsilon)

    def attention(self, value: Value, layers: Sequence[str], heads: int) -> Value:
        """Let every token attend to all. `layers` names the query, key, value and output layers."""
        *projections, output = layers
        projected = [self.linear(value, layer) for layer in projections]
        mixed = self.step("MultiHeadAttention", *projected, num_heads=heads, domain=RUNTIME_DOMAIN)
        return self.linear(mixed, output)

    def feed_forward(self, value: Value, first: str, second: str) -> Value:
        """Apply two linear layers with a GELU between them."""
        hidden = self.step("Gelu", self.linear(value, first), domain=RUNTIME_DOMAIN)
        return self.linear(hidden, second)

    def session(self, outputs: Sequence[Value]) -> Any:
        """Finish the network. The session's `run(None, inputs)` gives these values, in order."""
        from onnx import helper

        results = [_declared(name) for name in outputs]
        graph = helper.make_graph(self._nodes, "network", self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return session_for(model.SerializeToString())

    def _constant(self, array: Array) -> Value:
        from onnx import numpy_helper

        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _declared(name: Value) -> Any:
    from onnx import TensorProto, helper

    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
