"""Documents' embeddings: read from an array or a file, or made by a sentence model."""
