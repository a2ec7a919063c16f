"""Methods that learn from observed cascades."""
