"""A pool's languages decide its text model."""

import pytest

from app.geometry import languages
from app.geometry.inputs import Inputs, Offered, Recipe
from app.geometry.languages import languages_of
from app.geometry.prepare import prepare
from tests.geometry.samples import most_alike
from tests.support.text_models import tiny_model

pytestmark = pytest.mark.slow

ENGLISH = ["I have lost my card and would like a new one", "The weather will be fine tomorrow"]
GERMAN = ["Ich habe meine Karte verloren und möchte eine neue", "Morgen wird das Wetter schön"]
SWAHILI = ["Kadi yangu imeibiwa jana usiku", "Hali ya hewa itakuwa nzuri kesho asubuhi"]
CHINESE = ["我的银行卡丢了", "银行卡被偷了", "今天天气很好", "明天天气下雨"]
JAPANESE = ["カードをなくしました", "カードが盗まれました", "今日は天気がいい", "明日の天気は雨だ"]
THAI = ["บัตรเครดิตหาย", "ขอบัตรเครดิตใหม่", "วันนี้อากาศดี", "พรุ่งนี้อากาศร้อน"]
RUSSIAN = ["потерял карту", "карта украдена", "хорошая погода", "прогноз погоды"]


@pytest.mark.parametrize(
    ("texts", "codes"),
    [
        (CHINESE, ["zh"]),
        (JAPANESE, ["ja"]),
        (3 * ENGLISH + GERMAN, ["en", "de"]),
        (20 * ENGLISH + GERMAN, ["en"]),
        ("Schuhe Hose Jacke Mütze Gürtel Kleid Strümpfe Handschuhe und Tasche".split(), ["de"]),  # noqa: SIM905
        (["", "17", "4711"], []),
    ],
)
def test_the_languages_are_found(texts, codes):
    assert languages_of(texts) == codes


@pytest.fixture
def offered(tmp_path, monkeypatch):
    """Tiny models stand in for the two defaults."""
    english, many = (tiny_model(tmp_path / name, ["Karte", "card"]) for name in ("en", "many"))
    monkeypatch.setattr(languages, "KNOWS", {english: {"en"}, many: languages.MULTILINGUAL})
    return Offered(text_model=english, multilingual_model=many)


def prepared(texts, offered, **choices):
    return prepare(Inputs(len(texts), texts=texts), Recipe(offered=offered, **choices))


def test_the_model_knows_all_of_the_pools_languages(offered):
    for texts in (GERMAN, 3 * ENGLISH + GERMAN, ENGLISH):
        pool = prepared(texts, offered)
        wanted = offered.text_model if texts is ENGLISH else offered.multilingual_model
        assert (pool.resolved["text_model"], pool.warnings) == (wanted, [])


def test_a_named_model_is_used_with_a_warning_if_it_lacks_the_language(offered):
    pool = prepared(GERMAN, offered, text_model=offered.text_model)
    assert pool.resolved["text_model"] == offered.text_model
    assert "texts in German, which its text model does not know" in pool.warnings[0]


def test_a_server_that_names_its_own_model_keeps_it_for_every_language(tmp_path):
    own = tiny_model(tmp_path, ["Karte"])
    assert prepared(GERMAN, Offered(text_model=own)).resolved["text_model"] == own


def test_a_language_that_no_model_knows_falls_back_and_says_so(offered):
    pool = prepared(SWAHILI, offered)
    assert (pool.encoder, "text_model" in pool.resolved) == ("tfidf", False)
    assert "character n-grams" in pool.warnings[0] and "in Swahili" in pool.warnings[0]


@pytest.mark.parametrize("texts", [CHINESE, JAPANESE, THAI, RUSSIAN])
def test_without_the_multilingual_model_any_script_groups_by_topic(texts, tmp_path):
    pool = prepared(texts, Offered(multilingual_model=str(tmp_path)))
    assert most_alike(pool.geometry.points) == [1, 0, 3, 2]
    assert "character n-grams" in pool.warnings[0] and str(tmp_path) in pool.warnings[0]
