"""Sites, their members, and who sees what."""
