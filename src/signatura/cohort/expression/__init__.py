"""Gene expression: matrices, GEO's files and raw Affymetrix arrays."""
