"""The entry points that coding agents and pipelines call."""
