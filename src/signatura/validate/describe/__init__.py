"""Describes the patients: their flow, Table 1, regression tables and external cohorts.

Nothing that is computed here goes into the locked model.
"""
