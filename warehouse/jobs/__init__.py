"""What the warehouse management system says was done or is to do, and where its bins are."""
