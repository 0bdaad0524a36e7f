"""Tell which languages a pool's texts are in, and which of them the default models know."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from app.geometry.inputs import MULTILINGUAL_MODEL, SECOND_TEXT_MODEL, TEXT_MODEL
from app.geometry.matrices import sample_rows
from app.geometry.pretrained import name_of

ENGLISH = "en"
NO_LANGUAGE = "zxx"  # The detector's code for numbers, codes and the like.
SAMPLE_TEXTS = 400
SAMPLE_CHARACTERS = 300
SURE = 0.5  # A text counts only if the detector gives its language at least this probability.
LEAST_SHARE = 0.1  # A language in a smaller share of the texts does not make the pool a mix.
# The detector splits these from a larger language, for which a model serves them as well.
VARIETIES = {"pcm": "en", "wuu": "zh", "yue": "zh", "nn": "no", "bs": "hr"}
VARIETIES |= {"arz": "ar", "ary": "ar"}
# The default multilingual model was trained on these.
MULTILINGUAL = frozenset(
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn "  # noqa: SIM905
    "mr ms my nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh".split()
)
KNOWS = {TEXT_MODEL: {ENGLISH}, SECOND_TEXT_MODEL: {ENGLISH}, MULTILINGUAL_MODEL: MULTILINGUAL}


def languages_of(texts: Sequence[str]) -> list[str]:
    """Return the ISO 639 codes of the pool's languages, commonest first. There may be none."""
    sample = [texts[row][:SAMPLE_CHARACTERS] for row in sample_rows(len(texts), SAMPLE_TEXTS, 0)]
    sample = [text for text in sample if text.strip()]
    found = Counter(code for text in sample if (code := _language(text)))
    if found.total() < LEAST_SHARE * len(sample):
        # Texts of a word or two tell their language only when they are read together.
        found = Counter(filter(None, [_language(" ".join(dict.fromkeys(sample)))]))
    return [code for code, count in found.most_common() if count >= LEAST_SHARE * found.total()]


def lacking(model: str, languages: list[str]) -> list[str]:
    """Those of the languages that the model is known to lack. Of most models nothing is known."""
    return [code for code in languages if code not in KNOWS.get(name_of(model), languages)]


def in_words(codes: Sequence[str]) -> str:
    """Name some languages in English, as in "German and French"."""
    from babel import Locale
    from babel.lists import format_list

    return format_list([Locale("en").languages.get(code, code) for code in codes], locale="en")


def _language(text: str) -> str | None:
    code, probability = _detector().classify(text)
    return VARIETIES.get(code, code) if probability >= SURE and code != NO_LANGUAGE else None


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
