"""What can be learned from a pool before any answer: features, graph, embeddings and tree."""
