"""An LLM as one more predictor."""
