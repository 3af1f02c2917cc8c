"""Working a site out from its traces and its WMS: the findings, and accepting or undoing them."""
