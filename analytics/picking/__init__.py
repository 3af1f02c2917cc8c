"""Jobs as round trips from a drop-off: what savings, effects and comparisons all rest on."""
