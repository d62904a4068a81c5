"""Tests whether a result could come from chance, leakage or a confounder. It keeps no model."""
