"""What every worker process starts with."""

import app.geometry.prepare
import app.services.preparation
import app.tables.reading  # noqa: F401
