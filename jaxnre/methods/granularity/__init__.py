"""Methods that work across levels of detail, or that learn which to use."""
