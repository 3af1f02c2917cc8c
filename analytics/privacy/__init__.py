"""Keeping less: retention, and a worker's data handed out or erased."""
