import pytest

from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from app.geometry.words import word_counts, words_of
from tests.geometry.samples import most_alike


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Win £5, NOW!🎉", ["win", "£", "5", "now", "🎉"]),
        ("Cafe\u0301 CAFÉ ｃａｆé", ["café"] * 3),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("שָׁלוֹם עולם", ["שָׁלוֹם", "עולם"]),
        ("买iPhone手机", ["买", "iphone", "手", "机"]),
        ("Привет, мир", ["привет", "мир"]),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert words_of(text) == words


def test_words_that_texts_share_are_counted():
    counts = word_counts(["the cat the", "The dog", "cat", ""]).toarray()
    assert sorted(counts.T.tolist()) == [[1, 0, 1, 0], [2, 1, 0, 0]]


@pytest.mark.parametrize(
    "texts",
    [
        ["我的银行卡丢了", "银行卡被偷了", "今天天气很好", "明天天气下雨"],
        ["บัตรเครดิตหาย", "ขอบัตรเครดิตใหม่", "วันนี้อากาศดี", "พรุ่งนี้อากาศร้อน"],
        ["потерял карту", "карта украдена", "хорошая погода", "прогноз погоды"],
    ],
)
def test_other_scripts_go_to_tfidf_and_group_by_topic(texts):
    pool = prepare(Inputs(4, texts=texts), Recipe())
    assert most_alike(pool.geometry.points) == [1, 0, 3, 2]
    assert pool.encoder == "tfidf"
    assert "multilingual" in pool.warnings[0]
