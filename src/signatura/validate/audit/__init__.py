"""Could a result be chance, leakage or a confounder? Only numbers leave this package."""
