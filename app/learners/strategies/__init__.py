"""The ways to choose the next query. A new strategy is one file here and one line below."""

from app.learners.registry import look_up
from app.learners.strategies.strategy import Strategy

STRATEGIES = {
    "auto": "auto:Auto",
    "find": "find:Find",
    "dh": "dh:DH",
    "dhm": "dhm:DHM",
    "cal": "cal:CAL",
    "iwal": "iwal:IWAL",
    "graph": "graph:Graph",
    "margin": "margin:Margin",
    "random": "random:Random",
}


def strategy_named(name: str) -> type[Strategy]:
    found: type[Strategy] = look_up("strategy", name, __name__, STRATEGIES)
    return found
