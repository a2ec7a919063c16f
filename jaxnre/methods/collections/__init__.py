"""Methods for whole graphs, and for pairs of graphs."""
