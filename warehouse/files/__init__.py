"""Where files are kept: the data folder, temporary folders, and storage that needs no shared disk."""
