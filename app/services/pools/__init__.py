"""Create, change, prepare and delete pools."""
