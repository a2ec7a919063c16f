"""What every layer uses: errors, setting types, pytree helpers and fast random bits."""
