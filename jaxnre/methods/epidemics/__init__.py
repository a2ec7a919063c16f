"""Methods that see a graph through epidemics on it."""
