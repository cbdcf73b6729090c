"""Put our hooks into a coding agent's settings, and take them out again."""
