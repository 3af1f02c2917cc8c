"""A simulated warehouse, whose data goes through the real imports, the live feed and the analysis."""
