"""Bring lessons to whoever needs them: recall, and exports."""
