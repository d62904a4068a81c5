"""Keeps the texts that few patients have out of the results and the locked model."""
