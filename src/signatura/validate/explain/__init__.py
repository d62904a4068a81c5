"""What a locked signature does with its inputs, as numbers."""
