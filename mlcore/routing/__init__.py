"""Ways along aisles, the best order of a job's stops, and sharing jobs out."""
