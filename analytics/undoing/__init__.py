"""Taking back an upload, with all that was concluded from it."""
