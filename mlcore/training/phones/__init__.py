"""Making phone models: the shipped ones, and a person's own."""
