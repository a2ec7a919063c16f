"""Methods that factorize a proximity matrix."""
