"""Topic models of linked documents."""
