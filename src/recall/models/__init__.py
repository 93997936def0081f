"""Chat and embedding models, behind the Model and Embedder ports."""
