"""The ways to choose the next query. A new strategy is one file here and one line below."""

from app.errors import Invalid
from app.learners.registry import look_up
from app.learners.strategies.strategy import Strategy
from app.learners.tasks import DEFAULT_TASK, MULTI_LABEL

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
# Those that serve a pool whose rows have several labels.
FOR_SETS = {
    "auto": "auto_sets:AutoSets",
    "find": "auto_sets:FindInSets",
    "random": "auto_sets:RandomSets",
}


def strategy_named(name: str, task: str = DEFAULT_TASK) -> type[Strategy]:
    if task == MULTI_LABEL and name in STRATEGIES.keys() - FOR_SETS.keys():
        raise Invalid(
            f"The strategy {name} gives each row one label, so it cannot serve a pool with "
            "multi_label. Choose auto, find or random."
        )
    found: type[Strategy] = look_up(
        "strategy", name, __name__, STRATEGIES | (FOR_SETS if task == MULTI_LABEL else {})
    )
    return found
