"""A site's settings, its runs, and what its jobs name that it does not know."""
