"""Keep the base true as the code changes, and fill it from history."""
