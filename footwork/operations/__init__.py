"""Looking after an installation: checks, backups and verification."""
