"""From raw fixes to an even track. Positions here are complex numbers, x + iy, in metres."""
