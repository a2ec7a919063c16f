"""Embeddings that a max-margin classifier guides."""
