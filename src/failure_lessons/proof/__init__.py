"""The proof: with the fix the tests pass, with the defect one fails, restored they pass."""
