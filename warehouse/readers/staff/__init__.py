"""What rosters, assignments and lists of workers are read with."""
