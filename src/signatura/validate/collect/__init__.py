"""Collects all that a report shows into `Results`, which name no patient."""
