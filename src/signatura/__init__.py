"""From a patient cohort to a validated, locked prediction model and its report."""
