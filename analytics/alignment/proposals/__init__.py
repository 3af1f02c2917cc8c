"""Findings from what `mlcore.alignment` returns. Only the run imports these, since that package is slow to load."""
