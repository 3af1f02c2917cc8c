"""What accepting and undoing each kind of finding writes. Call these with the site locked."""
