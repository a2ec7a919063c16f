"""Tables of vectors that are trained on snapshots or on events."""
