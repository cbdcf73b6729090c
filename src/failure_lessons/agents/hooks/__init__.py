"""What runs when an agent or a pipeline calls `lessons hook`. It imports late: agents wait."""
