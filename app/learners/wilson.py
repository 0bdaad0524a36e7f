"""Wilson's interval for a share."""

from math import sqrt


def wilson(cases: float, total: float, reach: float) -> tuple[float, float]:
    """It reaches so many standard deviations to each side."""
    middle = (cases + reach**2 / 2) / (total + reach**2)
    spread = reach * sqrt(cases * (total - cases) / total + reach**2 / 4) / (total + reach**2)
    return max(middle - spread, 0.0) if cases else 0.0, min(middle + spread, 1.0)
