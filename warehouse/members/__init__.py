"""Logins' roles on sites, each login's own account, and the log of what they did."""
