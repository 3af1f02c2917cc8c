"""Floors with their anchors and plans."""
