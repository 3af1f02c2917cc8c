"""Labelled paths: test walks that a site trains and checks its models on."""
