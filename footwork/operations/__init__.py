"""Looking after an installation: checks, backups, verification and the watched folder."""
