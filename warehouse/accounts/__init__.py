"""Logins and their API tokens."""
