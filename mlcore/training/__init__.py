"""Making models: the shipped ones from simulation, and a site's own from its labelled paths."""
