"""The live estimate of the error. It guides the admin and the audit, and guarantees nothing."""
