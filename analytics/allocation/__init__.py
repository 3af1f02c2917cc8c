"""Walking and time by job: how they fall, what could be saved, and plans to share them out."""
