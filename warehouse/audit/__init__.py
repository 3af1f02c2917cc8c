"""Who viewed, exported or changed what."""
