"""Reading users' files and writing them back. Cells are text; types only serve features."""
