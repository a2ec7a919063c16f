"""Methods that find communities or a hierarchy of them."""
