"""Turns each patient's files into numbers, without looking at any outcome."""
