"""Methods for nodes that carry text."""
