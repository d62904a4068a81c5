"""Tables of numbers that describe a cohort. None of them feeds the locked model.

Each takes one row for each patient, typed as `Cohort.table`, and counts every row once.
"""

from signatura.validate.describe.ratios import regression_tables
from signatura.validate.describe.table_one import table_one

__all__ = ["regression_tables", "table_one"]
