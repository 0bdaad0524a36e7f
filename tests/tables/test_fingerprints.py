import pytest

from app.tables.fingerprints import plain


@pytest.mark.parametrize(
    "spellings",
    [
        ("007", "7", "7.0", "+7,00", "0.7e1", "7.000000000000001"),
        ("0.12345678901234567", "0.1234567890123456", "0,123456789"),
        ("2024-01-31", "31.01.2024", "1/31/24", "2024-01-31T00:00:00"),
        ("2024-01-31 13:05:09", "1/31/2024 1:05 PM"),
        ("", "N/A", "nan"),
        ("=a  b\r\nc", "'=a b\nc "),
    ],
)
def test_a_value_that_was_saved_in_another_spelling_stays_the_same(spellings):
    assert len(set(map(plain, spellings))) == 1


def test_other_values_differ():
    values = ["1234567890123456789", "1234567890123456788", "1.2.3", "3.2.1", "0.5", "0.500001"]
    values += ["2024-01-02", "2002-01-24", "2024-01-03", "a", "A"]
    assert len(set(map(plain, values))) == len(values)
