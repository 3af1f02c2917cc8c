"""The trained network that tells a status and a step length for each half second."""
