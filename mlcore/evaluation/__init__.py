"""Scores of the estimator on reference data, which is not part of the product."""
