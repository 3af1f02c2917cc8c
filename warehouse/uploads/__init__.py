"""Imports: receiving a file, storing it whole, and undoing it."""
