"""Recordings from workers' phones."""
