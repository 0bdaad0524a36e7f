import pytest

from app.geometry.character_grams import CharacterTfidf
from app.geometry.words import word_counts, words_of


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


def test_runs_of_characters_are_counted_within_each_text():
    counts = CharacterTfidf.counts(["Abab", "", "ab", "天气"])
    # With a space at each end, "abab" has 5 runs of two characters, 4 of three and 3 of four.
    assert counts.sum(axis=1).tolist() == [12, 1, 6, 6]
    # It shares " a", "ab" (twice), "b ", " ab" and "ab " with "ab", and nothing with the others.
    assert (counts @ counts.T).toarray()[0].tolist() == [14, 0, 6, 0]
