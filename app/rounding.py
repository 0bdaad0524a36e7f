"""Bounds in percent, rounded outward, so that no page or command claims more than was shown."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal


def percent_up(share: float, digits: int = 2) -> Decimal:
    return _percent(share, digits, ROUND_CEILING)


def percent_down(share: float, digits: int = 2) -> Decimal:
    return _percent(share, digits, ROUND_FLOOR)


def _percent(share: float, digits: int, way: str) -> Decimal:
    # Ten places leave out the float's own error, which would round 7% up to 7.01%.
    return Decimal(f"{share * 100:.10f}").quantize(Decimal(10) ** -digits, way)
