"""Methods for graphs whose nodes have types."""
