"""Pages about workers, their tags and their hours."""
