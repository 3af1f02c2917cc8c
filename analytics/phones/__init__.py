"""Workers' recordings and personal models."""
