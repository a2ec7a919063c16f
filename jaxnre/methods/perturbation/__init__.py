"""Methods that follow the eigenpairs of a changing graph."""
