"""Image models without torch, and the same models beside the transformers library."""

import json

import numpy as np
import pytest

from app.geometry import vision_transformer
from app.geometry.pretrained import ModelUnavailable
from app.geometry.vision_transformer import load_transformer

SIDE = 12
TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "patch_size": 4}
# Each has the size for which its positions are made. BEiT is a kind that only torch runs.
KINDS = {
    "Dinov2Model": 28,
    "Dinov2WithRegistersModel": 28,
    "ViTForImageClassification": SIDE,
    "BeitModel": SIDE,
}


@pytest.mark.slow
@pytest.mark.torch
def test_class_tokens_are_those_of_the_transformers_library(tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    picture = torch.randn(1, 3, SIDE, SIDE)
    for name, size in KINDS.items():
        kind = getattr(transformers, name)
        model = kind(kind.config_class(**TINY, intermediate_size=32, image_size=size)).eval()
        with torch.no_grad():
            for weights in model.parameters():
                weights.normal_(0, 0.3)
            expected = model.base_model(picture).last_hidden_state[0, 0].numpy()
        model.save_pretrained(tmp_path / name)
        found = load_transformer(str(tmp_path / name), SIDE, exact=True)(picture.numpy())
        # torch computes in 16 bits on some processors.
        tolerance = 0.05 if name == "BeitModel" else 1e-4
        assert np.linalg.norm(found - expected) < tolerance * np.linalg.norm(expected), name


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (None, "it has no config.json"),
        ({"model_type": "bert"}, "it is not a vision transformer"),
        ({"model_type": "beit", **TINY}, "this beit model needs fewlabel's `vision` extra"),
        ({"model_type": "dinov2", "use_swiglu_ffn": True, **TINY}, "`vision` extra"),
        ({"model_type": "dinov2", **TINY}, "it has no model.safetensors"),
    ],
)
def test_a_model_that_cannot_serve_is_refused_with_the_cause(tmp_path, monkeypatch, config, cause):
    monkeypatch.setattr(vision_transformer, "find_spec", lambda name: None)
    (tmp_path / "pytorch_model.bin").write_bytes(b"A pickle is never opened.")
    if config:
        (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelUnavailable, match=cause):
        load_transformer(str(tmp_path), SIDE, exact=False)
