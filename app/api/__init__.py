"""The REST routes. They check who is calling, and leave the work to `app.services`."""

from fastapi import APIRouter

from app.api import accounts, audits, downloads, insight, labels, pools, queries, rows, users
from app.api.access import API
from app.api.problems import PROBLEM_RESPONSES

router = APIRouter(prefix=API, responses=PROBLEM_RESPONSES)
# Routes are tried in order, so the annotators' come first.
for part in (queries, pools, labels, rows, insight, audits, downloads, users, accounts):
    router.include_router(part.router, tags=[part.__name__.rpartition(".")[2]])
