"""Neural networks. Only `settings` can be imported without PyTorch."""
