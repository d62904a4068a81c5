"""The stages that `run`, `check`, `audit` and `validate_model` share: prepare, fit and lock."""
