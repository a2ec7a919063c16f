"""Methods that train tables on sampled walks or edges."""
