"""Walking and time by job: how they fall, what could be spared, and plans to share them out."""
