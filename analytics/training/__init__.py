"""Training a site's own model, and choosing which model is in use."""
