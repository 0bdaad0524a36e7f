"""What a wait for a pool goes by: the pool object of the REST API, and the clock."""

import math
import time
from collections.abc import Callable
from typing import Any

from fewlabel.error import Error

View = dict[str, Any]


def is_ready(view: View) -> bool:
    return bool(view["status"] == "ready")


def unless_failed(view: View) -> View:
    if view["status"] == "failed":
        cause = view["error"] or "An admin can see why."
        raise Error(f"Pool {view['id']} could not be prepared. {cause}")
    return view


def progress_of(view: View) -> tuple[str, float | None]:
    if view["status"] == "preparing":
        return view["progress"]["stage"], view["progress"]["fraction"]
    text, budget = f"{view['answers']:,} answers", view["options"].get("budget")
    if estimate := view["estimate"]:
        text += f", an estimated {estimate['error']:.1%} wrong"
    return text, view["answers"] / budget if budget else None


def pauses(timeout: float | None) -> Callable[[str, float], None]:
    """A function that sleeps, longer as the wait goes on, and raises once the time is up."""
    start = time.monotonic()

    def pause(what: str, longest: float) -> None:
        waited = time.monotonic() - start
        if (left := math.inf if timeout is None else timeout - waited) <= 0:
            raise TimeoutError(f"Waited {timeout:g} s for {what}.")
        time.sleep(min(0.05 + waited / 4, longest, left))

    return pause
