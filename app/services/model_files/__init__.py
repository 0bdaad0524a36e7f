"""A pool's model apart from its pool: labeling files with it, and model.zip."""
