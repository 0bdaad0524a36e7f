"""Hypothesis classes for the strategies that read the pool as a stream: CAL, DHM and IWAL."""
