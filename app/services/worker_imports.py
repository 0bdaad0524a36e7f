"""What every worker process starts with.

scikit-learn is not among it: its import would hold up the first upload by a second or two. The few
steps that need it import it themselves.
"""

import gc

import sqlalchemy.dialects.sqlite  # noqa: F401
from sqlalchemy.orm import configure_mappers

import app.geometry.prepare
import app.services.archives.archive_export
import app.services.archives.archive_import
import app.services.pools.pool_catalog
import app.services.results.audit_evidence
import app.tables.reading  # noqa: F401
from app.tables.formats.text import encoding_of
from app.tables.locales import currency_signs, month_numbers

configure_mappers()
encoding_of(b"chardet loads its models at its first call, which takes half a second.")
currency_signs()
month_numbers()
# The collector would otherwise touch, and so copy, every page that a worker shares with the helper.
gc.freeze()
