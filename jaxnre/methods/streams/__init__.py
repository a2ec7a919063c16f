"""Models that keep a memory for each node, and renew it at each event."""
