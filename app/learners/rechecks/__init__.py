"""Asking a row again, for annotators who make mistakes. docs/annotators.md describes it."""
