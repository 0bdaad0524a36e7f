"""The encoders for text: one compares texts by their words, and the other by their meaning."""

from app.geometry.encoders.encoder import Encoder, Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import TEXT_MODEL, Inputs, Recipe
from app.geometry.matrices import sample_rows
from app.geometry.parallel import Workers
from app.geometry.sentences import encode_texts
from app.geometry.words import Tfidf

NOT_ENGLISH = (
    "Most of the text is not in the Latin script, and the default text model knows only English. "
    "Set FEWLABEL_TEXT_MODEL to a multilingual model."
)


class TfidfEncoder(Encoder):
    """Weighs each text's words by tf-idf, with a vocabulary that is learned from the pool."""

    fallback_warning = (
        "Texts are compared by their words (tf-idf), which is less accurate than by meaning."
    )

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        assert inputs.texts is not None
        workers.progress("Reading the texts", 0.0)
        sample = [inputs.texts[row] for row in parts.sample(inputs.rows)]
        tfidf = parts.fit_once("tfidf", Tfidf, lambda: Tfidf.fit(sample, parts.seed))
        return Encoding(tfidf.transform(inputs.texts, workers.progress).__getitem__)


class SentenceEncoder(Encoder):
    """Runs the pool's pretrained text model."""

    def objection(self, inputs: Inputs, recipe: Recipe) -> str | None:
        return NOT_ENGLISH if recipe.text_model == TEXT_MODEL and _is_other_script(inputs) else None

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        assert inputs.texts is not None
        vectors = encode_texts(inputs.texts, parts.setting("text_model"), workers)
        return Encoding(vectors.__getitem__)


def _is_other_script(inputs: Inputs) -> bool:
    """Whether most letters in a sample of the texts are from a script other than Latin."""
    assert inputs.texts is not None
    sample = "".join(inputs.texts[row][:200] for row in sample_rows(inputs.rows, 1_000, 0))
    letters = [letter for letter in sample if letter.isalpha()]
    greek = "\u0370"  # Greek is the first script after Latin in Unicode.
    return 2 * sum(letter >= greek for letter in letters) > len(letters)
