"""File storage that needs no shared disk."""
