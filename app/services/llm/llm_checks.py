"""Whether a pool can use the server's LLM."""

from app.definition.pool_definition import PoolDefinition
from app.errors import Invalid
from app.learners.strategies import strategy_named
from app.services.llm.chat_endpoint import ChatEndpoint
from app.services.llm.llm_prompt import sent_columns

NO_ENDPOINT = (
    "llm_rows needs an LLM, and the server has none. Whoever runs it can name one with "
    "FEWLABEL_LLM_URL."
)


def check_llm(
    definition: PoolDefinition, endpoint: ChatEndpoint | None, before: PoolDefinition | None = None
) -> None:
    """Refuse an `llm_rows` that cannot work. One that could not `before` blocks no other change."""
    rows = definition.options.llm_rows
    if rows and (reason := obstacle(definition, endpoint)):
        if before is None or before.options.llm_rows != rows:
            raise Invalid(reason)
        if not obstacle(before, endpoint):
            raise Invalid(f"{reason} Or first set llm_rows to 0.")


def obstacle(definition: PoolDefinition, endpoint: ChatEndpoint | None) -> str | None:
    """Why no rows of this pool can be sent, if so."""
    if endpoint is None:
        return NO_ENDPOINT
    kinds = {definition.layout.columns[at].kind for at in sent_columns(definition)}
    if not kinds & {"text", "category"}:
        return (
            "llm_rows needs words to send, and annotators see no column of texts or categories. "
            "Show one with display_columns."
        )
    options = definition.options
    propagator = options.propagator or strategy_named(options.strategy).propagator
    if propagator != "stack":
        return (
            f"llm_rows needs the propagator stack, since {propagator} cannot spread an LLM's "
            "labels. Choose stack."
        )
    return None
