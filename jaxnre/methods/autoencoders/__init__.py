"""Deep autoencoders of the rows of a graph."""
