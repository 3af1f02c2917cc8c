"""Simulated people, radios and warehouses, with the truth behind every trace."""
