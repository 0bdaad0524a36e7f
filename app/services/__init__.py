"""Use cases: the only layer that knows both the store and the learners."""
