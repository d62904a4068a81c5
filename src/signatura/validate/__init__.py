"""Splits, resampling and evaluation."""
