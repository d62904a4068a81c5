"""Network architectures. Importing this package does not import torch."""
