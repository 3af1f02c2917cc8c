"""`footwork bench`: seeded sites in installations of their own, and each kind of work timed beside its baseline."""
