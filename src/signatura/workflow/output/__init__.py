"""Writes the results folder, its record of provenance, and the files that name patients."""
