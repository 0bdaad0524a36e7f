"""The server's LLM. A pool's option `llm_rows` turns it on."""

from app.api.permissions import ADMINS_ONLY, Id, Service
from app.api.routing import new_router
from app.services.llm import llm_views
from app.services.llm.llm_views import LlmPreview

router = new_router(dependencies=ADMINS_ONLY)


@router.get("/pools/{pool_id}/llm-preview")
def preview_llm(context: Service, pool_id: Id) -> LlmPreview:
    """Show what would be sent to the LLM for one row, and where to. Nothing is sent."""
    return llm_views.preview(context, pool_id)
