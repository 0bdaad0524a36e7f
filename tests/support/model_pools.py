"""Small pools that between them use every part of a model file, and `fewlabel predict`."""

import io
import json
import zipfile
from typing import NamedTuple

import numpy as np
from PIL import Image
from typer.testing import CliRunner

from app.cli import commands
from tests.support.client import ok
from tests.support.samples import LABELS, as_csv, as_npy, blobs, needles


class Rows(NamedTuple):
    content: bytes
    truth: list[str]
    name: str = "rows.csv"
    vectors: bytes | None = None


def records_with_hints(count, seed):
    """Numbers with decimal commas, days, a category, a secret, and another model's labels."""
    rng, truth = np.random.default_rng(seed), [LABELS[row % 3] for row in range(count)]
    lines = ["size;day;shade;secret;guess"]
    for row, label in enumerate(truth):
        size = f"{10 * (row % 3) + rng.normal():.2f}".replace(".", ",")
        day, guess = f"{13 + row % 5}/0{1 + row % 3}/2024", LABELS[(row + (row % 7 == 0)) % 3]
        lines.append(f"{size};{day};hue-of-{label};whisper{row};{guess}")
    return Rows("\n".join(lines).encode(), truth)


def texts(count, seed):
    rng, truth = np.random.default_rng(seed), [LABELS[row % 3] for row in range(count)]
    things = {"red": "ripe tomato", "green": "fresh lawn", "blue": "open ocean"}
    fillers = ["whisper", "again", "today", "here", "nearby", "maybe"]
    rows = [[" ".join([things[label], *rng.choice(fillers, 2)])] for label in truth]
    return Rows(as_csv(["text"], rows), truth)


def tagged_texts(count, seed):
    """Each text names the things of its labels. Another model gives sets, and some are wrong."""
    rng, things = np.random.default_rng(seed), {"red": "tomato", "green": "lawn", "blue": "ocean"}
    sets = [[it for at, it in enumerate(LABELS) if row >> at & 1] for row in range(count)]
    fillers = ["whisper", "again", "today", "here", "nearby", "maybe"]
    texts = [" ".join([*map(things.get, labels), *rng.choice(fillers, 2)]) for labels in sets]
    truth = list(map("|".join, sets))
    rows = [[text, truth[row - (row % 13 == 12)]] for row, text in enumerate(texts)]
    return Rows(as_csv(["text", "guess"], rows), truth)


def pictures(count, seed):
    rng, truth = np.random.default_rng(seed), [LABELS[row % 3] for row in range(count)]
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for row in range(count):
            color = tuple((200 * (np.arange(3) == row % 3) + rng.integers(40, size=3)).tolist())
            with archive.open(f"whisper{row:02}.png", "w") as file:
                Image.new("RGB", (8, 8), color).save(file, "PNG")
    return Rows(content.getvalue(), truth, "rows.zip")


def own_vectors(count, seed):
    groups = np.arange(count) % 3
    vectors = 9 * np.eye(3)[groups] + np.random.default_rng(seed).normal(size=(count, 3))
    content = as_csv(["note"], [[f"whisper {row}"] for row in range(count)])
    return Rows(content, [LABELS[group] for group in groups], vectors=as_npy(vectors))


def plane(count, seed):
    return Rows(*blobs(count, seed))


def haystack(count, _seed):
    return Rows(*needles(count, count // 4))


POOLS = {
    "records": (
        records_with_hints,
        {"prediction_column": "guess", "feature_columns": ["size", "day", "shade"]},
    ),
    "texts": (texts, {"encoder": "tfidf", "feature_columns": ["text"]}),
    "pictures": (pictures, {"encoder": "pixels"}),
    "vectors": (own_vectors, {}),
    "vote": (plane, {"strategy": "dh", "propagator": "majority"}),
    "search": (haystack, {"labels": ["hay", "needle"], "find": "needle"}),
    "sets": (
        tagged_texts,
        {
            "multi_label": True,
            "label_separator": "|",
            "encoder": "tfidf",
            "prediction_column": "guess",
        },
    ),
}


def answered(admin, name):
    """The pool's id, and some rows that it has not seen."""
    make, options = POOLS[name]
    rows, options = make(48, 0), {"labels": LABELS, "seed": 0} | options
    pool = admin.create(rows.content, filename=rows.name, vectors=rows.vectors, **options)
    for row in range(15):
        labels = list(filter(None, rows.truth[row].split("|")))
        ok(admin.put(f"/pools/{pool}/rows/{row}/label", labels=labels))
    return pool, make(12, 1)


def model_of(admin, pool):
    ok(response := admin.get(f"/pools/{pool}/model.zip"))
    return response.content


def from_route(admin, pool, rows, query="details=true"):
    path = f"/pools/{pool}/predictions?{query}"
    ok(response := admin.upload(rows.content, rows.name, path, rows.vectors))
    return response.content


def predict(folder, model, rows, *flags):
    """The command's result. It raises what the command would end with."""
    (folder / "model.zip").write_bytes(model)
    (folder / rows.name).write_bytes(rows.content)
    if rows.vectors:
        (folder / "vectors.npy").write_bytes(rows.vectors)
        flags = (*flags, "--vectors", folder / "vectors.npy")
    arguments = map(str, ("predict", folder / "model.zip", folder / rows.name, *flags))
    result = CliRunner().invoke(commands, list(arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def files_of(model):
    with zipfile.ZipFile(io.BytesIO(model)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def manifest_of(model):
    return json.loads(files_of(model)["model.json"])
