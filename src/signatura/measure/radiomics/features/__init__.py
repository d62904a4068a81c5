"""The formulas of each class of features, as compiled kernels over a stack of regions."""
