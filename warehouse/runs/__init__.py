"""Background work as leased database rows."""
