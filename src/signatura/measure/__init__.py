"""One patient to numbers, with no sight of any outcome."""
