"""Validates a study's signatures, and computes all that its report shows.

The validation runs in this order:

1. `schemes/` divide the patients into `splits`.
2. `fit_split` fits the signatures on each split, and scores its test patients.
3. `sets` gathers each set's predictions, and `evaluation/` turns them into metrics and curves.
4. `runs` holds all of that in memory. It is what `run` and `validate_model` return.

For the report, `describe/` then describes the patients, `explain/` explains each locked signature,
and `collect/` puts both into `Results`. `audit/` repeats the validation on shuffled outcomes.
"""
