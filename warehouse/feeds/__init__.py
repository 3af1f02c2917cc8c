"""Data that comes by itself: live fixes, and files in a watched folder."""
