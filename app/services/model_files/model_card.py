"""The card of a model file, for people: how it was trained, and what it must not be taken for."""

import textwrap
from math import ceil

from app.services.model_files.model_format import Card, Manifest, Pretrained
from app.tables.wording import counted, listed, quoted

SOURCES = {
    "human": "answered by people",
    "bulk": "labeled in bulk",
    "imported": "labeled in the uploaded file",
    "inferred": "inferred by the strategy",
    "propagated": "labeled by the machine",
}
BY_VOTE = "A new row gets the label that its nearest rows in the pool vote for."
BY_MODEL = "A new row gets its label from a kernel model that was fitted to people's labels."
SEVERAL = "A row gets any number of labels, or none. Its confidence is about the whole set."
REVEALS = (
    "The file holds none of the pool's texts or pictures, and no annotator's name. It does hold "
    "a vector and a label for every row of the pool, and the names of the columns. A table's "
    "numbers, dates and categories can be worked out from the vectors, and so can much of what a "
    "text says or a picture shows. Words and categories are held as hashes, so anyone can test "
    "whether one occurs. Share the file only with those who may see the pool."
)


def card_text(manifest: Manifest) -> str:
    card = manifest.card
    by_source = card.rows_by_source.items()
    sections = {
        f"A fewlabel model of the pool {quoted(card.pool)}": [
            f"It was made on {card.made_at:%Y-%m-%d} by fewlabel {manifest.fewlabel}. To use it:",
            "  fewlabel predict model.zip rows.csv --output labeled.csv",
        ],
        "What is not certified": [card.certificate, *_of_the_pool(card)],
        "How it was trained": [
            f"The pool has {counted(card.rows, 'row')}:",
            *(f"  {rows:,} {SOURCES[source]}" for source, rows in by_source if rows),
            f"Its strategy is {card.strategy}, and its propagator is {card.propagator}.",
            *([f"It also learned from {', '.join(card.hints)}."] if card.hints else []),
            BY_VOTE if manifest.kind == "vote" else BY_MODEL,
            *([SEVERAL] if manifest.label_separator is not None else []),
            "A copy of a pool row gets that row's label. A row that is unlike any in the pool gets "
            "a low confidence.",
        ],
        "What it reads": _inputs(manifest),
        "Its labels, with their rows in the pool": [
            f"  {quoted(label)}: {rows:,}" for label, rows in card.rows_by_label.items()
        ],
        "What it reveals": [REVEALS],
    }
    return "\n".join(
        "".join(f"{textwrap.fill(line, 100)}\n" for line in (title, "-" * len(title), *lines))
        for title, lines in sections.items()
    )


def _of_the_pool(card: Card) -> list[str]:
    if (certified := card.pool_certificate) is None:
        return ["The pool had no certificate either."]
    bound = ceil(round(1e4 * certified.error_bound, 8)) / 1e4
    return [
        f"The pool's own certificate bounds the error at {bound:.2%}, with "
        f"{100 * certified.confidence:g}% confidence. It covers {counted(certified.rows, 'row')} "
        "of the pool's export, and no others."
    ]


def _inputs(manifest: Manifest) -> list[str]:
    expected, recipe, lines = manifest.input, manifest.features, []
    if expected.vector_dimensions is not None:
        lines.append(f"Your own vectors of {expected.vector_dimensions:,} numbers, as --vectors.")
    if expected.has_images:
        lines.append("A zip of images.")
    for role, what in (("feature", "The columns"), ("prediction", "If present, the hints in")):
        if names := [column.name for column in expected.columns if column.role == role]:
            lines.append(f"{what} {listed(names, 30)}.")
    if expected.takes_probabilities:
        lines.append("If given, another model's --probabilities.")
    lines += [f"The encoder of the {kind} is {name}." for kind, name in recipe.encoders.items()]
    readings = [recipe.text, *(step.text for step in recipe.views)]
    models = [*(each.model for each in readings if each), *filter(None, [recipe.images])]
    return lines + list(dict.fromkeys(map(_needed, models)))


def _needed(model: Pretrained) -> str:
    if not model.on_hub:
        return f"It needs the pretrained model from the server's folder {quoted(model.name)}."
    revision = f", at the revision {model.revision}" if model.revision else ""
    return f"It needs the pretrained model {model.name} from the Hugging Face Hub{revision}."
