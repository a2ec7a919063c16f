"""Methods that find anomalous nodes."""
