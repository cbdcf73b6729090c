"""Where a project keeps its lessons, and its settings."""
