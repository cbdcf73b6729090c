"""The directory of lessons: load it, index it, and change it in one transaction."""
