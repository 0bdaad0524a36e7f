"""The names of months and the signs of currencies in many languages, from Babel."""

from functools import cache

# English comes last, so that it wins where two languages use one word for different months.
_LOCALES = ["tr_TR", "ru_RU", "pl_PL", "sv_SE", "da_DK", "nl_NL", "pt_BR", "it_IT", "es_ES"]
_LOCALES += ["fr_FR", "de_AT", "de_DE", "en_US"]


@cache
def month_numbers() -> dict[str, int]:
    """The number of the month for each of its names, in lower case and with no final dot."""
    from babel.dates import get_month_names  # The server starts without Babel's data.

    return {
        name.lower().rstrip("."): number
        for locale in _LOCALES
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=locale).items()
    }


@cache
def currency_signs() -> frozenset[str]:
    """Signs such as €, R$ and zł, and the codes of the same countries' currencies."""
    from babel import Locale
    from babel.numbers import get_currency_symbol, get_territory_currencies

    signs = {sign for sign in Locale("en").currency_symbols.values() if not sign.isalpha()}
    for locale in _LOCALES:
        for code in get_territory_currencies(locale[3:]):
            signs |= {code, get_currency_symbol(code, locale).rstrip(".")}
    return frozenset(signs | {"GBP", "CHF"})
