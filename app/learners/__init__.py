"""Choosing queries and labeling a pool from the answers. No I/O happens here."""
