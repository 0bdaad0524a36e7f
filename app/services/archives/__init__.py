"""A whole pool as one file: writing it, checking it and importing it."""
