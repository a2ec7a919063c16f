"""Embeddings of graphs that grow, and of nodes with few edges."""
