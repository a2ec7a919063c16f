"""Methods for labelled edges."""
