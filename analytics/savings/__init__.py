"""What a site could do to walk less, replayed on its own jobs and priced."""
