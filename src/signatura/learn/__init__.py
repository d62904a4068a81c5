"""All that is fitted to training patients."""
