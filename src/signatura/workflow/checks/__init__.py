"""Finds what would make a result wrong or misleading, although every file can be read."""
