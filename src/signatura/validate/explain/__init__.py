"""Explains each locked signature: its coefficients, SHAP values, formula and sample size."""
