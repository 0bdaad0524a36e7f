"""The database, which is the whole state of the service."""
