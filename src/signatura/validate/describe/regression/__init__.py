"""The univariable and multivariable regression tables. `tables.py` has their outline."""
