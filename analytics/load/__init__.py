"""Load over months: weeks against the limit, runs of heavy days, and kilograms handled."""
