"""The trained models that results were computed with."""
