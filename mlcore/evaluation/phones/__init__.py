"""The phone part of `footwork evaluate`. Every figure is for people whom the base model never saw."""
