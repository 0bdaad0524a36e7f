"""Tiny text models with random weights, in which each word of a list has its own vector."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WIDTH, LAYERS = 16, 3
LINEAR = [f"attention.self.{part}" for part in ("query", "key", "value")]
LINEAR += ["attention.output.dense", "intermediate.dense", "output.dense"]


def tiny_model(folder, words, seed=0, **config):
    """Write a BERT that knows these words and no others, and return its folder's name."""
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary = {word: at for at, word in enumerate(["[UNK]", "[CLS]", "[SEP]", *words])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))

    rng = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": rng.normal(size=(len(vocabulary), WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.05, (128, WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((1, WIDTH)),
    }
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name in LINEAR:
            weights[f"{layer}.{name}.weight"] = rng.normal(0, 0.1, (WIDTH, WIDTH))
            weights[f"{layer}.{name}.bias"] = np.zeros(WIDTH)
    for name in norms:
        weights |= {f"{name}.weight": np.ones(WIDTH), f"{name}.bias": np.zeros(WIDTH)}
    save_file({k: v.astype("f") for k, v in weights.items()}, folder / "model.safetensors")
    described = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    described |= {"num_hidden_layers": LAYERS, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(described | config))
    return str(folder)
