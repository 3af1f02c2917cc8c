"""What we conclude from the records."""
