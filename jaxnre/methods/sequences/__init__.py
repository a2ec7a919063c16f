"""Neural networks over a sequence of snapshots or of signals."""
