"""What an audit can certify. A new claim is a file here and a line below."""

from app.learners.claims.claim import Claim
from app.learners.registry import look_up

CLAIMS = {
    "pool_error": "pool_error:PoolError",
}
# The claim that a pool's `target_error` and its `certificate` are about.
GOAL = "pool_error"


def claim_named(name: str) -> Claim:
    found: type[Claim] = look_up("claim", name, __name__, CLAIMS)
    return found()
