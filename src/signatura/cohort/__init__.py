"""Reads the files of a cohort: its sheets, images, masks and gene expression."""
