"""Applies what was learned. A model is plain data: JSON and arrays."""
