"""Each worker's own phone models, and what they learn from."""
