"""What coding agents and pipelines did, read from their own records."""
