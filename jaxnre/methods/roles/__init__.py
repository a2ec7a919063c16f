"""Methods that blend where a node is with what role it plays."""
