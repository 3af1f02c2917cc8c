"""What workers' phones send while they record a shift."""
