"""What an audit can certify. A new claim is a file here and a line below."""

from app.learners.claims.claim import Claim
from app.learners.registry import look_up

POOL_ERROR, FOUND, CONFIDENT, SHARES = "pool_error", "found_rows", "confident_rows", "label_shares"
CLAIMS = {
    POOL_ERROR: "pool_error:PoolError",
    FOUND: "found_rows:FoundRows",
    CONFIDENT: "confident_rows:ConfidentRows",
    SHARES: "label_shares:LabelShares",
}


def claim_named(name: str) -> type[Claim]:
    found: type[Claim] = look_up("claim", name, __name__, CLAIMS)
    return found
