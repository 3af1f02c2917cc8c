"""Looking after an installation: checks, logs, probes, backups and verification."""
