"""The API for workers, their tags and their hours."""
