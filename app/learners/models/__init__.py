"""The stack: the model that `auto`, the estimate, the export and predictions share."""
