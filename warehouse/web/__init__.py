"""What all pages and API views share."""
