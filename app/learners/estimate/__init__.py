"""The live estimate of the error. It steers and informs, and guarantees nothing."""
