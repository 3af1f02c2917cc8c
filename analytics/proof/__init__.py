"""Changes that a site has made, and their effect at equal work."""
