"""The steps of a network compute what their formulas say."""

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from app.geometry.network import Network

WIDTH, HEADS, TOKENS = 16, 2, 5
LINEAR = ("query", "key", "value", "out", "up", "down")


@pytest.mark.parametrize(("quantized", "tolerance"), [(False, 1e-5), (True, 0.05)])
def test_a_block_agrees_with_numpy(tmp_path, quantized, tolerance):
    rng = np.random.default_rng(0)
    shapes = {f"{name}.weight": (WIDTH, WIDTH) for name in LINEAR} | {"norm.weight": WIDTH}
    shapes |= {f"{name}.bias": WIDTH for name in (*LINEAR, "norm")}
    weights = {name: rng.normal(0, 0.3, shape).astype("f") for name, shape in shapes.items()}
    save_file(weights, tmp_path / "model.safetensors")
    tokens = rng.normal(size=(TOKENS, WIDTH)).astype("f")

    def linear(values, name):
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    query, key, value = (np.split(linear(tokens, name), HEADS, axis=1) for name in LINEAR[:3])
    heads = zip(query, key, value, strict=True)
    mixed = [softmax(q @ k.T / (WIDTH / HEADS) ** 0.5, axis=1) @ v for q, k, v in heads]
    attended = linear(np.hstack(mixed), "out")
    standard = (attended - attended.mean(1, keepdims=True)) / attended.std(1, keepdims=True)
    hidden = linear(standard * weights["norm.weight"] + weights["norm.bias"], "up")
    expected = linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, "down")

    network = Network(tmp_path / "model.safetensors", quantized=quantized)
    state = network.attention(network.input("tokens"), LINEAR[:4], HEADS)
    state = network.feed_forward(network.layer_norm(state, "norm", 1e-12), "up", "down")
    (found,) = network.session([state]).run(None, {"tokens": tokens[None]})

    assert np.linalg.norm(found[0] - expected) < tolerance * np.linalg.norm(expected)
