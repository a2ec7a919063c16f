def embed(): pass
